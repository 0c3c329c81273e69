"""Downloading the images that an issue shows, and those that its tests compare with."""

import ipaddress
import socket
import urllib.request
from contextlib import suppress
from hashlib import sha256
from http.client import HTTPException
from io import BytesIO
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit

from PIL import Image

from pixelide.models.errors import ActionError
from pixelide.models.pictures import decode_picture
from pixelide.runtime.places import cache_dir, write_whole

MAX_BYTES = 32 * 2**20
_TIMEOUT = 20
_FAILURES_PER_HOST = 3


def _is_public(host: str) -> bool:
    """Issues link to their authors' own machines, and such a link must not reach this one."""
    with suppress(socket.gaierror):
        return all(ipaddress.ip_address(found[4][0]).is_global for found in socket.getaddrinfo(host, None))
    return "." in host  # Only a proxy can resolve it.


class _PublicOnly(urllib.request.BaseHandler):
    """It sees redirects too."""

    def default_open(self, request: urllib.request.Request) -> Any:
        address = urlsplit(request.full_url)
        if address.scheme not in ("http", "https") or not _is_public(address.hostname or ""):
            raise ValueError("That is no public address.")


class Downloader:
    """What it has once fetched stays in the cache. It gives up on a host that keeps not answering."""

    def __init__(self, *, online: bool) -> None:
        self._online = online
        self._failures: dict[str, int] = {}

    def get(self, url: str) -> bytes | None:
        stored = cache_dir() / "sources" / "images" / sha256(url.encode()).hexdigest()
        if stored.is_file():
            return stored.read_bytes()
        host = url.partition("//")[2].partition("/")[0]
        if not self._online or self._failures.get(host, 0) >= _FAILURES_PER_HOST:
            return None
        try:
            with urllib.request.build_opener(_PublicOnly).open(url, timeout=_TIMEOUT) as response:
                content: bytes = response.read(MAX_BYTES + 1)
                is_whole = not response.length
        except (HTTPError, HTTPException, ValueError):
            return None
        except OSError:
            self._failures[host] = self._failures.get(host, 0) + 1
            return None
        self._failures[host] = 0
        if len(content) > MAX_BYTES or not is_whole:
            return None
        stored.parent.mkdir(parents=True, exist_ok=True)
        write_whole(stored, content)
        return content

    def picture(self, url: str) -> tuple[str, bytes] | None:
        """A suffix and the content, if it is an image that an agent can be shown."""
        content = self.get(url) or b""
        try:
            decode_picture(content)
        except ActionError:
            return None
        return {"MPO": "jpeg"}.get(kind := Image.open(BytesIO(content)).format or "", kind.lower()), content
