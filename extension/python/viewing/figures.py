"""Run a script as `python SCRIPT` would, and keep its matplotlib figures: figures.py SCRIPT FOLDER.

This runs on the task's interpreter, which may be old, so it needs only matplotlib.
"""

from __future__ import annotations

import io
import json
import os
import runpy
import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

MAX_FIGURES = 8
MAX_SIDE = 2560
# The options of `savefig` that change how the figure looks.
LOOKS = ("bbox_inches", "bbox_extra_artists", "pad_inches", "facecolor", "edgecolor")


class Album:
    """Keeps each figure when it is saved or shown, or else at the end, but never twice unchanged."""

    def __init__(self, folder: Path) -> None:
        os.environ["MPLBACKEND"] = "agg"
        matplotlib: Any = import_module("matplotlib")
        pyplot: Any = import_module("matplotlib.pyplot")
        self._folder = folder
        self._seen: set[int] = set()
        self._left_out = False
        figure_class = pyplot.Figure
        self._savefig = figure_class.savefig

        def savefig(figure: Any, *arguments: Any, **options: Any) -> None:
            self._savefig(figure, *arguments, **options)
            self.keep(figure, **{name: options[name] for name in LOOKS if name in options})

        def show(*_: Any, block: bool | None = None) -> None:
            self.keep_open_figures()
            if block or (block is None and not pyplot.isinteractive()):
                pyplot.close("all")  # As its user would have, for the script to go on.

        figure_class.savefig = savefig
        figure_class.show = lambda *_, **__: None  # It stays open, and is kept later.
        pyplot.show = show
        matplotlib.use = lambda *_, **__: None  # There is no display for another backend.

    def keep_open_figures(self) -> None:
        for manager in import_module("matplotlib._pylab_helpers").Gcf.get_all_fig_managers():
            figure = manager.canvas.figure
            if len(figure.get_children()) > 1:  # More than its background.
                self.keep(figure)

    def keep(self, figure: Any, **looks: Any) -> None:
        if self._left_out:
            return
        plain = self._render(figure)
        if hash(plain) in self._seen:
            return
        if len(self._seen) == MAX_FIGURES:
            self._left_out = True
            return
        self._seen.add(hash(plain))
        draft = self._folder / "draft"
        draft.write_bytes(self._render(figure, **looks) if looks else plain)
        draft.rename(self._folder / f"{len(self._seen)}.png")

    def _render(self, figure: Any, **looks: Any) -> bytes:
        picture = io.BytesIO()
        dpi = min(figure.dpi, MAX_SIDE / max(figure.get_size_inches()))
        self._savefig(figure, picture, format="png", dpi=dpi, transparent=False, **looks)
        return picture.getvalue()

    def close(self) -> None:
        self.keep_open_figures()
        if self._left_out:
            print(f"[Only the first {MAX_FIGURES} figures are shown.]")


class Inputs:
    """The files that the script depends on. Those it writes are left out, or it would rerun for ever."""

    def __init__(self) -> None:
        self._root = Path.cwd()
        self._read: set[Path] = set()
        self._written: set[Path] = set()
        if hasattr(sys, "addaudithook"):
            sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note(arguments[0], written=bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
        elif event in ("os.rename", "os.remove", "os.chmod", "os.utime"):
            for path in arguments[:2]:
                self._note(path, written=True)

    def _note(self, name: object, *, written: bool) -> None:
        if isinstance(name, (str, bytes, os.PathLike)):
            path = Path(os.path.abspath(os.fsdecode(name)))  # noqa: PTH100 (`resolve` would follow links)
            if self._root in path.parents:
                (self._written if written else self._read).add(path)

    def save(self, target: Path) -> None:
        # A module with cached bytecode is imported without opening its source.
        for module in list(sys.modules.values()):
            self._note(getattr(module, "__dict__", {}).get("__file__"), written=False)
        files = [str(path) for path in self._read - self._written if not path.is_dir()]
        target.write_text(json.dumps([path for path in files if "__pycache__" not in path]))


def print_traceback(error: BaseException, script: str) -> None:
    """From the script's own first frame, without those that ran it."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename != script:
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)


def main(script: str, folder: Path) -> object:
    """Returns the exit status."""
    sys.argv, sys.path[0] = [script], str(Path(script).parent)
    try:
        album = Album(folder)
    except ImportError as error:
        return f"A script's preview needs matplotlib, which {sys.executable} cannot import: {error}"
    inputs = Inputs()
    status: object = 0
    for stage in (lambda: runpy.run_path(script, run_name="__main__"), album.close):
        try:
            stage()
        except SystemExit as leaving:
            status = leaving.code
        except Exception as error:
            print_traceback(error, script)
            status = 1
    inputs.save(folder / "inputs.json")
    return status


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1], Path(sys.argv[2])))
