"""Frames on disk: lossless, and stored once each."""

from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import numpy as np
from PIL import Image

from pixelide.models.results import Pixels, to_png
from pixelide.runtime.places import write_whole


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
        write_whole(self._folder / f"{name}.png", to_png(read_frame(self._folder, name)))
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
