"""A built Lake project, and the part of it that one file needs."""

import re
from functools import cache
from pathlib import Path

from pixelide.models.errors import TaskError
from pixelide.runtime.pins import OWN_FILES, environment
from pixelide.tasks.lean_source import imports

CORE = ("Init", "Std", "Lean")
_COMPILED = (".olean", ".olean.server", ".olean.private", ".ir", ".ir.sig", ".ilean")


class LeanProject:
    def __init__(self, root: Path, elan: Path) -> None:
        self._root = root
        self._packages = [root, *sorted(root.glob(".lake/packages/*"))]
        self._lean = self._own_lean(elan)
        self._module = cache(self._find)

    def _own_lean(self, elan: Path) -> Path | None:
        """The project's version of Lean, unless that is ours. No other can read its compiled files."""
        try:
            name = (self._root / "lean-toolchain").read_text(encoding="utf-8-sig").strip()
        except OSError:
            raise TaskError(f"{self._root} has no lean-toolchain, so it is no Lake project.") from None
        if re.sub(r".*:v?", "", name) == environment("lean").pins["lean4"]:
            return None
        folder = elan / "toolchains" / name.replace("/", "--").replace(":", "---")
        if not (folder / "bin/lean").is_file():
            raise TaskError(f"There is no {folder}. Run `elan toolchain install {name}`, or set `elan`.")
        return folder

    def _find(self, module: str) -> tuple[dict[str, Path], list[str]]:
        """A module's files, by their places in a toolchain, and its imports."""
        stem = module.replace(".", "/")
        for package in self._packages:
            source = package / f"{stem}.lean"
            for build in (package / ".lake/build/lib/lean", package / ".lake/build/lib"):
                if source.is_file() and (build / f"{stem}.olean").is_file():
                    files = {f"build/{stem}{suffix}": build / f"{stem}{suffix}" for suffix in _COMPILED}
                    files = {name: path for name, path in files.items() if path.is_file()}
                    text = source.read_text(encoding="utf-8-sig", errors="replace")
                    return files | {f"source/{stem}.lean": source}, imports(text)
        if module.split(".")[0] in CORE:
            return {}, []
        raise TaskError(f"The module {module} is not built in {self._root}. Run `lake build` there.")

    def files_for(self, source: str) -> dict[str, Path]:
        """Only what it imports. So the file itself stays out, with all that could show its proofs."""
        files = {f"lean/{part}": self._lean / part for part in ("bin", "lib")} if self._lean else {}
        waiting, seen = imports(source), set()
        while waiting:
            if (module := waiting.pop()) not in seen:
                seen.add(module)
                own, imported = self._module(module)
                files |= own
                waiting += imported
        return files

    def toolchain(self, folder: str) -> dict[str, object]:
        """The toolchain.toml of a task that has those files in `folder`."""
        ours = environment("lean")
        env = {"LEAN_PATH": f"{OWN_FILES}/build", "LEAN_SRC_PATH": f"{OWN_FILES}/source"}
        return {
            "pins": {} if self._lean else ours.pins,
            "folder": folder,
            "env": env | ({"PATH": f"{OWN_FILES}/lean/bin"} if self._lean else {}),
            "servers": [server.model_dump(exclude_defaults=True) for server in ours.servers],
        }
