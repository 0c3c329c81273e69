"""Pixels as PNG and back, quickly enough to be part of a step.

Pillow always filters rows, which suits photographs. A screen of text is smaller without, and needs no more
than a pass of Deflate, which ISA-L makes some twenty times faster than zlib.
"""

import struct
from contextlib import suppress
from io import BytesIO

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_SIZE_AT, _ROWS_AT = 16, 41
_MAX_QUICK_PIXELS = 3840 * 2160
# So much is compressed at a time: it stays in the processor's cache.
_BAND_BYTES = 2**18


def _chunk(kind: bytes, content: bytes) -> bytes:
    check = isal_zlib.crc32(content, isal_zlib.crc32(kind))
    return b"".join((struct.pack(">I", len(content)), kind, content, struct.pack(">I", check)))


def _file(width: int, height: int, rows: bytes) -> bytes:
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # 8-bit RGB, not interlaced.
    return b"".join((_SIGNATURE, _chunk(b"IHDR", header), _chunk(b"IDAT", rows), _chunk(b"IEND", b"")))


def unfiltered_png(pixels: Pixels) -> bytes:
    height, width = pixels.shape[:2]
    rows = pixels.reshape(height, -1)
    band = np.zeros((1 + _BAND_BYTES // (width * 3), 1 + width * 3), np.uint8)  # A row starts with filter 0.
    compressor, parts = isal_zlib.compressobj(2), []
    for top in range(0, height, len(band)):
        filled = band[: height - top]
        filled[:, 1:] = rows[top : top + len(band)]
        parts.append(compressor.compress(filled.data))
    return _file(width, height, b"".join([*parts, compressor.flush()]))


def to_png(pixels: Pixels) -> bytes:
    """Filtered only if it is like a photograph, which might otherwise be too large for a provider."""
    if pixels.shape[2:] == (3,) and len(quick := unfiltered_png(pixels)) < max(pixels.nbytes // 4, 2**19):
        return quick
    encoded = BytesIO()
    Image.fromarray(pixels).save(encoded, "PNG", compress_level=3)
    return encoded.getvalue()


def _unfiltered_pixels(png: bytes) -> Pixels | None:
    """None unless the file is whole, and laid out as `unfiltered_png` does it."""
    with suppress(struct.error, isal_zlib.error):  # type: ignore[arg-type]
        width, height = struct.unpack_from(">II", png, _SIZE_AT)
        packed = png[_ROWS_AT:-16]
        if 0 < width * height <= _MAX_QUICK_PIXELS and png == _file(width, height, packed):
            inflater = isal_zlib.decompressobj()
            step, pixels = 1 + _BAND_BYTES // (width * 3), np.empty((height, width * 3), np.uint8)
            for top in range(0, height, step):
                band = pixels[top : top + step]
                size = band.size + len(band)
                rows = np.frombuffer(inflater.decompress(packed, size), np.uint8)
                if len(rows) < size or rows[:: 1 + width * 3].any():
                    return None
                band[:], packed = rows.reshape(len(band), -1)[:, 1:], inflater.unconsumed_tail
            return pixels.reshape(height, width, 3)
    return None


def from_png(png: bytes) -> Pixels:
    """Raises OSError if it is damaged."""
    if (pixels := _unfiltered_pixels(png)) is not None:
        return pixels
    with Image.open(BytesIO(png), formats=["PNG"]) as image:
        return np.array(image)
