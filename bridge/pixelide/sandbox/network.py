"""A way out of a site's private network, through slirp4netns, a TCP/IP stack that needs no privileges."""

import os
import socket
import ssl
from ipaddress import IPv4Address, IPv4Network
from pathlib import Path

import psutil

from pixelide.models.errors import SetupError
from pixelide.runtime import system
from pixelide.runtime.pins import pins
from pixelide.sandbox.holder import Holder
from pixelide.sandbox.process import HostProcess

_TUNNEL = "/dev/net/tun"
_OWN = IPv4Network("10.0.2.0/24")
_GATEWAY, _RESOLVER = _OWN[2], _OWN[3]
# Clouds hand out the machine's credentials at the first two, and multicast loops back to the host.
_NEARBY = ("169.254.0.0/16", "100.100.100.200", "224.0.0.0/4")
# Nothing inside has the right to change routes, or to send packets past them. The card would give itself an
# IPv6 address a second later, and Chromium drops its requests whenever an address changes.
_PREPARE = """
echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6 || true
for to; do ip route add prohibit "$to"; done
"""
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
# Toolchains look for certificates under their own prefix, or bring a list that lacks the host's additions.
VARIABLES = dict.fromkeys(
    ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"),
    CERTIFICATES,
)


def require() -> None:
    if missing := system.missing_packages(pins().network):
        raise SetupError(f"A task with a network needs {', '.join(missing)}. Run `pixelide setup --network`.")
    if not os.access(_TUNNEL, os.R_OK | os.W_OK):
        raise SetupError(
            f"A task with a network needs {_TUNNEL}, which this user cannot open. Ask an administrator."
        )


def etc_files() -> dict[str, bytes]:
    """What names and TLS need. The certificates are the ones that the bridge itself trusts."""
    trusted = Path(ssl.get_default_verify_paths().cafile or system.root() / CERTIFICATES[1:])
    return {
        "/etc/resolv.conf": f"nameserver {_RESOLVER}\n".encode(),
        "/etc/nsswitch.conf": b"passwd: files\ngroup: files\nhosts: files dns\n",
        CERTIFICATES: trusted.read_bytes(),
    }


def _closed() -> list[str]:
    """A service that listens on every address would answer on the host's others as it does on loopback."""
    cards = psutil.net_if_addrs().values()
    own = {IPv4Address(each.address) for card in cards for each in card if each.family == socket.AF_INET}
    return [*_NEARBY, *(str(address) for address in own - {_GATEWAY, _RESOLVER} if not address.is_loopback)]


async def connect(outer: Holder) -> HostProcess:
    """Give the site its way out, which lasts until the returned process is killed or the bridge dies."""
    if problem := await outer.run(_PREPARE, *_closed()):
        raise SetupError(f"Could not close the host's addresses to the sandbox: {problem}")
    options = ["--configure", "--mtu=65520", f"--cidr={_OWN}", "--disable-host-loopback", "--enable-seccomp"]
    options += ["--exit-fd=0", "--ready-fd=3", str(outer.pid), "tap0"]
    launch = [*system.command("sh"), "-c", 'exec "$@" 3>&1 >&2', "sh", *system.command("slirp4netns")]
    stack = await HostProcess.start([*launch, *options])
    try:
        if not await stack.stdout.read(1):
            await stack.wait()
            raise SetupError(f"slirp4netns could not give the sandbox a network: {stack.stderr[-600:]}")
    except BaseException:
        await stack.kill()
        raise
    return stack
