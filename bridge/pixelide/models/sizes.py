"""Sizes as people write them."""

import re

from pixelide.models.errors import UsageError, quoted
from pixelide.models.options import Size


def parse_size(text: str) -> Size:
    if not (match := re.fullmatch(r"(\d{1,6})[xX](\d{1,6})", text.strip())):
        raise UsageError(f"{quoted(text)} is not a size. Write it as in 1280x800.")
    return int(match[1]), int(match[2])
