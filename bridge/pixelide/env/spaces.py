"""Gymnasium spaces for values of no fixed size, able to cross to and from vector workers."""

import multiprocessing
import pickle
from collections.abc import Iterator, Sequence
from copy import copy
from functools import lru_cache
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from gymnasium.vector import utils

from pixelide.models.errors import UsageError
from pixelide.models.options import Options
from pixelide.models.state import Mark

_SLOT_BYTES = 4 * 2**20


class Unsized(Space[Any]):
    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class UnicodeText(Unsized):
    """Any string. Gymnasium's own Text lists its characters, and garbles them in shared memory."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return "".join(map(chr, self.np_random.integers(0x20, 0x250, size=self.np_random.integers(1, 20))))


class Texts(Unsized):
    """A tuple of strings."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, tuple) and all(isinstance(text, str) for text in x)

    def sample(self, mask: Any = None, probability: Any = None) -> tuple[()]:
        return ()


class Marks(Unsized):
    """A tuple of dicts, each with id, role, name, box and point."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, tuple) and all(
            isinstance(m, dict) and m.keys() == Mark.model_fields.keys() for m in x
        )

    def sample(self, mask: Any = None, probability: Any = None) -> tuple[()]:
        return ()


class Pictures(Unsized):
    """A tuple of H x W x 3 arrays of any size."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, tuple) and all(isinstance(p, np.ndarray) and p.shape[2:] == (3,) for p in x)

    def sample(self, mask: Any = None, probability: Any = None) -> tuple[()]:
        return ()


@lru_cache(maxsize=4)
def _frames(width: int, height: int) -> spaces.Box:
    """A Box holds four arrays of a frame's size. Copies of this share them, and each has its own seed."""
    return spaces.Box(0, 255, (height, width, 3), np.uint8)


def observation_space(options: Options) -> spaces.Dict:
    width, height = options.picture_size
    parts: dict[str, Space[Any]] = {name: UnicodeText() for name in ("instruction", "text", "error")}
    parts["images"] = Pictures()
    if options.has_desk:
        parts["screenshot"] = copy(_frames(width, height))
        parts["show_screenshot"] = spaces.Discrete(2)
        parts["running"] = Texts()
    if options.marks:
        parts |= {"marks": Marks(), "marked": copy(_frames(width, height))}
    return spaces.Dict(parts)


class _SharedValues(Sequence[Any]):
    """A live view, since AsyncVectorEnv reads shared memory once and copies the result at each step."""

    def __init__(self, slots: list[Any]) -> None:
        self._slots = slots

    def __len__(self) -> int:
        return len(self._slots)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __iter__(self) -> Iterator[Any]:
        return (pickle.loads(slot) for slot in self._slots)

    def __deepcopy__(self, memo: object) -> tuple[Any, ...]:
        return tuple(self)


@utils.create_shared_memory.register(Unsized)
def _create_slots(space: Unsized, n: int = 1, ctx: Any = multiprocessing) -> list[Any]:
    return [ctx.RawArray("B", _SLOT_BYTES) for _ in range(n)]


@utils.read_from_shared_memory.register(Unsized)
def _read_slots(space: Unsized, shared_memory: list[Any], n: int = 1) -> _SharedValues:
    return _SharedValues(shared_memory)


@utils.write_to_shared_memory.register(Unsized)
def _write_slot(space: Unsized, index: int, value: Any, shared_memory: list[Any]) -> None:
    data = pickle.dumps(value)
    if len(data) > _SLOT_BYTES:
        raise UsageError("An observation is too large for shared memory. Pass shared_memory=False.")
    memoryview(shared_memory[index]).cast("B")[: len(data)] = data
