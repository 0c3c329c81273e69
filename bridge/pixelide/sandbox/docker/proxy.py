"""A task's way to the network: an HTTP proxy in the bridge, listening on the container's own loopback.

Docker's own networks would reach whatever listens on all of the host's addresses, and a cloud's credentials.
Closing those takes capabilities that no container here has.
"""

import asyncio
import socket
from contextlib import closing, suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit, urlunsplit

import psutil

PORT = 47801
_ADDRESSES = dict.fromkeys(("http_proxy", "https_proxy"), f"http://127.0.0.1:{PORT}")
_ADDRESSES["no_proxy"] = "localhost,127.0.0.1,::1,pixelide"
VARIABLES = _ADDRESSES | {name.upper(): value for name, value in _ADDRESSES.items()}

# Each costs the bridge two descriptors. Further ones wait.
_MOST_CONNECTIONS = 64
_PATIENCE = 30
_FOR_THE_PROXY = (b"connection:", b"proxy-", b"keep-alive:")
# Where clouds hand out credentials, other than at a link-local address.
_CREDENTIALS = ("fd00:ec2::254", "fd20:ce::254", "100.100.100.200")

_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def _parsed(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text.partition("%")[0])
    return getattr(address, "ipv4_mapped", None) or address


def is_closed(text: str) -> bool:
    address = _parsed(text)
    internet = (socket.AF_INET, socket.AF_INET6)
    own = [
        each.address for card in psutil.net_if_addrs().values() for each in card if each.family in internet
    ]
    special = address.is_loopback or address.is_link_local or address.is_unspecified or address.is_multicast
    return special or address in map(_parsed, [*own, *_CREDENTIALS])


async def _connect(host: str, port: int) -> _Streams:
    """To an address that was checked, so that a name cannot resolve to another in between."""
    failure: OSError = PermissionError("This machine's own services are closed to tasks.")
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    for address in (str(each[4][0]) for each in found):
        if not is_closed(address):
            try:
                return await asyncio.open_connection(address, port)
            except OSError as error:
                failure = error
    raise failure


async def _open(client: _Streams) -> _Streams:
    first, *headers = (await client[0].readuntil(b"\r\n\r\n")).removesuffix(b"\r\n\r\n").split(b"\r\n")
    method, target, version = first.decode("ascii").split()
    url = urlsplit(f"//{target}" if method == "CONNECT" else target)
    if not url.hostname:
        raise ValueError("The request names no host.")
    server = await _connect(url.hostname, url.port or 80)
    if method == "CONNECT":
        client[1].write(b"HTTP/1.1 200 OK\r\n\r\n")
    else:
        # One request to a connection, since the next may be for another host.
        request = f"{method} {urlunsplit(('', '', url.path or '/', url.query, ''))} {version}".encode()
        kept = [header for header in headers if not header.lower().startswith(_FOR_THE_PROXY)]
        server[1].write(b"\r\n".join([request, *kept, b"Connection: close", b"", b""]))
    return server


async def _copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while chunk := await source.read(2**16):
            sink.write(chunk)
            await sink.drain()
    with suppress(OSError):
        sink.write_eof()


async def _answer(connection: socket.socket) -> None:
    client = await asyncio.open_connection(sock=connection)
    with closing(client[1]):
        try:
            server = await asyncio.wait_for(_open(client), _PATIENCE)
        except (OSError, ValueError, OverflowError, EOFError, asyncio.LimitOverrunError) as error:
            status = "403 Forbidden" if isinstance(error, PermissionError) else "502 Bad Gateway"
            client[1].write(
                f"HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{error}\n".encode(errors="replace")
            )
            return
        with closing(server[1]):
            sending = asyncio.create_task(_copy(client[0], server[1]))
            try:
                await _copy(server[0], client[1])
            finally:
                sending.cancel()


async def serve(listener: socket.socket) -> None:
    """Until it is cancelled."""
    places = asyncio.Semaphore(_MOST_CONNECTIONS)
    listener.setblocking(False)
    async with asyncio.TaskGroup() as group:
        while await places.acquire():
            connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            group.create_task(_answer(connection)).add_done_callback(lambda _: places.release())
