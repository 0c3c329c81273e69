"""An event loop in a thread, which serves a process's IDEs while their callers think."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

Result = TypeVar("Result")

_starting = threading.Lock()
# By process, since a forked child inherits the loop and not its thread.
_loops: dict[int, tuple[asyncio.AbstractEventLoop, threading.Thread]] = {}


def _loop() -> tuple[asyncio.AbstractEventLoop, threading.Thread]:
    with _starting:
        if os.getpid() not in _loops:
            loop = asyncio.new_event_loop()
            thread = threading.Thread(target=loop.run_forever, name="pixelide", daemon=True)
            thread.start()
            _loops[os.getpid()] = loop, thread
        return _loops[os.getpid()]


def run(work: Coroutine[Any, Any, Result]) -> Result:
    future = asyncio.run_coroutine_threadsafe(work, _loop()[0])
    try:
        return future.result()
    finally:
        future.cancel()  # For Ctrl-C.


def finish(closing: Coroutine[Any, Any, None], *, wait: bool) -> None:
    """As `run`, but Ctrl-C does not cut it short."""
    loop, thread = _loops[os.getpid()]
    future = asyncio.run_coroutine_threadsafe(closing, loop)
    if wait and threading.current_thread() is not thread:
        future.result()
