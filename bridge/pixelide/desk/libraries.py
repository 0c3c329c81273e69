"""libxcb, through which the bridge talks to the X server. A host that has only Docker may lack it."""

import ctypes.util
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from unittest.mock import patch

from pixelide.runtime import conda
from pixelide.runtime.pins import XCB

_NEEDED = ("xcb", "xcb-randr", "xcb-render", "xcb-shm", "xcb-xfixes")


@cache
def _host_has_them() -> bool:
    return all(map(ctypes.util.find_library, _NEEDED))


def finding_xcb() -> AbstractContextManager[object]:
    """Within this, xcffib and mss find the runtime's copies. The host's go first, as they may be loaded."""
    if not conda.folder(XCB).is_dir() or _host_has_them():
        return nullcontext()
    own = {name: str(conda.folder(XCB) / f"lib/lib{name}.so") for name in _NEEDED}
    usual = ctypes.util.find_library
    return patch.object(ctypes.util, "find_library", lambda name: own.get(name) or usual(name))
