"""How alike two colours look."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pixelide.models.errors import needs_extra


def colour_similarity(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """max(0, 1 - CIEDE2000 / 100) of sRGB colours, from 0 to 255 on the last axis. The rest broadcast."""
    with needs_extra("benchmarks", "Comparing colours"):
        from skimage.color import deltaE_ciede2000, rgb2lab
    labs = (rgb2lab(np.asarray(colours, float) / 255) for colours in (first, second))
    distance = deltaE_ciede2000(*np.broadcast_arrays(*labs))
    return np.asarray(np.maximum(0, 1 - distance / 100), np.float64)
