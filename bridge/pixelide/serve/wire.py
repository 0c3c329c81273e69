"""Messages as bytes: MessagePack, then Zstandard. A picture is sent as its change from the last."""

import struct
from pathlib import PurePath
from typing import Any

import msgpack
import numpy as np
import zstandard
from pydantic import BaseModel

from pixelide.models.errors import ChannelError, UsageError
from pixelide.models.results import Pixels

MAX_BYTES = 256 * 2**20
"""Of a message, compressed or not."""

_PICTURE, _LONG_INTEGER = 1, 2
_SHAPE = struct.Struct("!II?")
# A screenshot and its marked copy differ all over, so each follows its own kind.
_MARKED = "marked"


class Wire:
    """One end of a connection. Both ends must see each of its messages, in order."""

    def __init__(self) -> None:
        self._sent: dict[bool, Pixels] = {}
        self._received: dict[bool, Pixels] = {}

    def encode(self, message: object) -> bytes:
        sent, marked = dict(self._sent), set()

        def plain(value: object) -> object:
            if isinstance(value, BaseModel):
                marked.add(id(getattr(value, _MARKED, None)))
                return dict(value)
            if isinstance(value, np.ndarray):
                kind = id(value) in marked
                change, sent[kind] = _change(value, sent.get(kind)), value
                return msgpack.ExtType(_PICTURE, _SHAPE.pack(*value.shape[:2], kind) + change.tobytes())
            if isinstance(value, int):
                return msgpack.ExtType(_LONG_INTEGER, b"%d" % value)
            if isinstance(value, PurePath):
                return str(value)
            raise TypeError(f"A {type(value).__name__} cannot be sent.")

        packed = msgpack.packb(message, default=plain, unicode_errors="surrogatepass")
        if len(packed) > MAX_BYTES * 0.99:  # What does not compress grows a little.
            raise UsageError(
                f"That takes {len(packed) // 2**20:,} MiB to send, and a message holds {MAX_BYTES // 2**20}."
            )
        self._sent = sent
        return zstandard.compress(packed, 1)

    def decode(self, data: bytes) -> Any:
        try:
            if not 0 <= zstandard.frame_content_size(data) <= MAX_BYTES:
                raise ValueError(f"It does not state a size of up to {MAX_BYTES // 2**20} MiB")
            packed = zstandard.decompress(data)
            return msgpack.unpackb(packed, ext_hook=self._extended, unicode_errors="surrogatepass")
        except (ValueError, TypeError, struct.error, zstandard.ZstdError, msgpack.UnpackException) as error:
            raise ChannelError(f"A message is malformed: {error}. Use one release for both ends.") from None

    def _extended(self, code: int, data: bytes) -> object:
        if code == _LONG_INTEGER:
            return int(data)
        height, width, kind = _SHAPE.unpack_from(data)
        change = np.frombuffer(data, np.uint8, offset=_SHAPE.size).reshape(height, width, 3)
        self._received[kind] = _change(change, self._received.get(kind))
        return self._received[kind].copy()  # The caller may draw on its own.


def _change(pixels: Pixels, earlier: Pixels | None) -> Pixels:
    """Zero where they agree. Applied twice, it gives `pixels` back."""
    return pixels ^ earlier if earlier is not None and earlier.shape == pixels.shape else pixels
