"""What one step did to files, as far as the editor's state and the file actions show it."""

from collections.abc import Iterator, Mapping
from typing import Any

from pixelide.models.files import Entry
from pixelide.traces.changes import file_changes
from pixelide.traces.format import Json, Seen, Step

# For each file action, its fields that hold the old text and the new.
_WRITING = {"write": (None, "text"), "insert": (None, "text"), "replace": ("old", "new")}


def open_texts(seen: Seen) -> dict[str, str]:
    """The active editor's text, and that of other editors with unsaved changes."""
    editor = seen.editor or {}
    buffers = editor.get("buffers")
    return {
        path: text
        for each in [*(buffers if isinstance(buffers, list) else []), editor]
        if isinstance(each, dict)
        and isinstance(path := each.get("path"), str)
        and isinstance(text := each.get("text"), str)
    }


def _diff(old: str, new: str) -> str | None:
    before, after = ({"file": Entry(text.encode(errors="replace"))} for text in (old, new))
    return next((change.diff for change in file_changes(before, after)), "")


def _changed(step: Step, earlier: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    before = {**earlier, **open_texts(step.before)}
    for path, text in open_texts(step.after).items():
        if before.get(path, text) != text:
            yield path, before[path], text


def _writes(step: Step) -> Iterator[tuple[int, Json]]:
    return ((index, each) for index, each in enumerate(step.actions) if str(each.get("type")) in _WRITING)


def has_edits(step: Step) -> bool:
    return any(_changed(step, {})) or any(_writes(step))


def edits_of(step: Step, earlier: Mapping[str, tuple[int, str]]) -> list[dict[str, Any]]:
    """`earlier` has, for files that the step brought into view, where they were last seen and their text."""
    edits: list[dict[str, Any]] = [
        {"path": path, "source": "editor", "since": earlier.get(path, [None])[0], "diff": _diff(old, new)}
        for path, old, new in _changed(step, {path: text for path, (_, text) in earlier.items()})
    ]
    shown = {edit["path"] for edit in edits}
    for index, action in _writes(step):
        if (path := str(action.get("path"))) not in shown:
            old, new = (str(action.get(name, "")) if name else "" for name in _WRITING[str(action["type"])])
            failed = bool(step.after.error) and index == len(step.actions) - 1
            edits.append({"path": path, "source": action["type"], "failed": failed, "diff": _diff(old, new)})
    return edits
