"""Image files from a sandbox, made into pixels."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageOps

from pixelide.models.errors import ActionError
from pixelide.models.results import Pixels

# Pillow's other decoders are less tried, and one of them starts Ghostscript.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")
_MAX_PIXELS = 50_000_000
_MAX_SIDE = 8000


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow would clip 16-bit grey, and not scale it."""
    return Image.fromarray((np.array(image) >> 8).astype(np.uint8)) if image.mode.startswith("I") else image


def decode_picture(data: bytes) -> Pixels:
    """Upright, on white where it is transparent, and shrunk if a side is over 8,000 pixels."""
    try:
        with Image.open(BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > _MAX_PIXELS:
                raise ActionError(f"The image has over {_MAX_PIXELS:,} pixels. Make a smaller copy.")
            upright = _eight_bit(ImageOps.exif_transpose(image)).convert("RGBA")
    except ActionError:
        raise
    except Exception:  # Damage surfaces as nearly any error.
        raise ActionError(f"The image is damaged, too large, or none of {', '.join(_FORMATS)}.") from None
    upright.thumbnail((_MAX_SIDE, _MAX_SIDE))
    return np.array(Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB"))
