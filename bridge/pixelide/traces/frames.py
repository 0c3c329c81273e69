"""Frames on disk: lossless, and stored once each."""

from pathlib import Path

import numpy as np
from PIL import Image
from xxhash import xxh3_128

from pixelide.models.png import Pixels, from_png, unfiltered_png
from pixelide.runtime.places import write_whole


def frame_file(folder: Path, name: str) -> Path:
    return folder / f"{name}.png"


class FrameWriter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._saved: set[str] = set()
        folder.mkdir()

    def save(self, pixels: Pixels) -> str:
        # Named by its pixels, since ISA-L now and then compresses the same ones to other bytes.
        name = xxh3_128(np.ascontiguousarray(pixels).data, seed=pixels.shape[1]).hexdigest()
        if name not in self._saved:
            write_whole(frame_file(self._folder, name), unfiltered_png(pixels))
            self._saved.add(name)
        return name


def read_frame(folder: Path, name: str) -> Pixels:
    try:
        return from_png(frame_file(folder, name).read_bytes())
    except FileNotFoundError:  # Earlier releases saved a frame raw at first, and a kill left it so.
        with Image.open(folder / f"{name}.ppm") as image:
            return np.array(image)
