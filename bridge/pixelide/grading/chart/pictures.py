"""Pictures that come out of a sandbox."""

from io import BytesIO

from PIL import Image

_MOST_PIXELS = 2**25
_LONGEST_SIDE = 2000


def tidy_png(content: bytes) -> bytes:
    """The picture on white, small enough for any judge. Raises ValueError for what is no picture."""
    try:
        image = Image.open(BytesIO(content), formats=["PNG", "JPEG", "GIF", "WEBP", "BMP"])
        if image.width * image.height > _MOST_PIXELS:
            raise ValueError("The picture is too large.")
        flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"It is no picture: {error}") from None
    flat.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    flat.convert("RGB").save(stream := BytesIO(), "PNG", compress_level=3)
    return stream.getvalue()
