"""How alike two pages look apart from their text, by an image model."""

import threading
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pixelide.grading.page.blocks import Block, pixels
from pixelide.models.errors import GraderError
from pixelide.models.options import Size

OFFICIAL_MODEL = "openai/clip-vit-base-patch32"
_INPAINT_RADIUS = 3
_one_at_a_time = threading.Lock()

Vector = NDArray[np.float64]


def embed(model: str, png: bytes, page_size: Size, blocks: Sequence[Block]) -> Vector:
    """A unit vector for the page, with its text painted over and squashed to a square."""
    import cv2

    picture = pixels(png)
    mask = np.zeros(picture.shape[:2], np.uint8)
    for box in {block.box for block in blocks}:
        left, top, width, height = (int(part * side) for part, side in zip(box, page_size * 2, strict=True))
        mask[top : top + height, left : left + width] = 255
    image = Image.fromarray(cv2.inpaint(picture, mask, _INPAINT_RADIUS, cv2.INPAINT_TELEA))
    square = image.resize((min(image.size), min(image.size)), Image.Resampling.LANCZOS)
    with _one_at_a_time:
        vector = _encoder(model)(square)
    return vector / np.linalg.norm(vector)


@cache
def _encoder(name: str) -> Callable[[Image.Image], Vector]:
    import torch
    import transformers

    def encode(image: Image.Image) -> Vector:
        with torch.inference_mode():
            inputs = processor(images=image, return_tensors="pt")["pixel_values"]
            output = getattr(model, "get_image_features", model)(pixel_values=inputs)
        return np.array(getattr(output, "pooler_output", output).flatten().tolist())

    try:
        processor = transformers.AutoImageProcessor.from_pretrained(
            name, backend="pil", trust_remote_code=False
        )
        model, report = transformers.AutoModel.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
        if report["missing_keys"]:  # They would be drawn at random, anew in each process.
            raise ValueError(f"it has no weights for {min(report['missing_keys'])}.")
        encode(Image.new("RGB", (224, 224)))
    except Exception as error:  # The hub's, torch's and transformers' errors share no base class.
        raise GraderError(
            f"The image model {name!r} did not load: {str(error)[:300]} "
            f"Check the network, or give the name or folder of an image encoder, such as {OFFICIAL_MODEL}."
        ) from error
    return encode
