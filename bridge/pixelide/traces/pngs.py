"""A trace's pictures as PNG files, without decoding those that are stored as one."""

import re
from contextlib import suppress
from io import BytesIO

from PIL import Image

from pixelide.models.results import to_png
from pixelide.traces.format import FRAMES_FOLDER, Seen
from pixelide.traces.frames import frame_file
from pixelide.traces.reader import Trace


def png_of(trace: Trace, name: str) -> bytes:
    if re.fullmatch(r"[0-9a-f]+", name):
        with suppress(OSError, SyntaxError):  # The reader says what is wrong, or finds the raw frame.
            stored = frame_file(trace.folder / FRAMES_FOLDER, name).read_bytes()
            with Image.open(BytesIO(stored), formats=["PNG"]) as image:
                image.verify()
            return stored
    return to_png(trace.frame(Seen(frame=name, editor=None, settled=True)))
