"""Frames on disk: lossless, and stored once each."""

import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import numpy as np
from PIL import Image

from pixelide.models.results import Pixels
from pixelide.runtime.places import write_whole


def _unfiltered_png(pixels: Pixels) -> bytes:
    """Pillow always filters rows, which suits photographs. A screen of text is a quarter smaller without."""

    def chunk(kind: bytes, content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))
        )

    height, width = pixels.shape[:2]
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # 8-bit RGB, not interlaced.
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # Each starts with its filter, 0.
    chunks = chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(rows.tobytes())), chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


class FrameWriter:
    """Compressing takes longer than a step, so a frame is saved raw at once and becomes a PNG later."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._compressor = ThreadPoolExecutor(1, "pixelide-frames")
        self._saved: set[str] = set()
        folder.mkdir()

    def save(self, pixels: Pixels) -> str:
        name = sha256(pixels.data).hexdigest()[:32]
        if name not in self._saved:
            with (self._folder / f"{name}.ppm").open("wb") as raw:
                raw.write(b"P6 %d %d 255\n" % pixels.shape[1::-1])
                raw.write(pixels.data)
            self._saved.add(name)
            self._compressor.submit(self._compress, name)
        return name

    def _compress(self, name: str) -> None:
        """If this fails the raw frame stays, and readers take that."""
        write_whole(self._folder / f"{name}.png", _unfiltered_png(read_frame(self._folder, name)))
        (self._folder / f"{name}.ppm").unlink()

    def close(self) -> None:
        self._compressor.shutdown()


def read_frame(folder: Path, name: str) -> Pixels:
    # The raw file goes only once the PNG is there, so this order cannot miss both.
    try:
        image = Image.open(folder / f"{name}.ppm")
    except FileNotFoundError:
        image = Image.open(folder / f"{name}.png")
    with image:
        return np.array(image)
