"""Between trees of files and a checkpoint's layers."""

from pixelide.models.checkpoints import Layer, Saved, key_of, place_of
from pixelide.models.files import Entry, Files


def saved(entry: Entry | None) -> Saved | None:
    if entry is None:
        return None
    return Saved(kind=entry.kind, mode=0o777 if entry.kind == "link" else entry.mode, content=entry.content)


def alike(one: Saved | None, other: Saved | None) -> bool:
    """Equal but for their times."""
    if one is None or other is None:
        return one is other
    return (one.kind, one.mode, one.content) == (other.kind, other.mode, other.content)


def layer_between(root: str, below: Files, above: Files) -> Layer:
    if below is above:
        return {}
    differing = (path for path in below.keys() | above.keys() if below.get(path) != above.get(path))
    return {key_of(root, path): saved(above.get(path)) for path in differing}


def laid_over(below: Files, layer: Layer) -> Files:
    if not layer:
        return below
    files = dict(below)
    for key, item in layer.items():
        _, path = place_of(key)
        if item is None or item.kind == "pipe" or item.kind == "socket":
            files.pop(path, None)
        else:
            files[path] = Entry(item.content, item.kind, Entry.mode if item.kind == "link" else item.mode)
    return files


def size_of(layer: Layer) -> int:
    return sum(len(item.content) for item in layer.values() if item)
