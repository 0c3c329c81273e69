"""The workspace's Python files as the user sees them: an editor's text wins over the disk's."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from . import lsp
from .refusal import Refusal
from .source import Source

SUFFIXES = (".py", ".pyi")
FOREIGN_FOLDERS = {".git", ".hg", ".tox", ".nox", ".eggs", "__pycache__", "node_modules", "site-packages"}


def file_path(uri: str) -> Path:
    return Path(unquote(urlsplit(uri).path))


def _is_foreign(folder: Path) -> bool:
    return folder.name in FOREIGN_FOLDERS or (folder / "pyvenv.cfg").exists()


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._open: dict[Path, Source] = {}
        self._read: dict[Path, tuple[tuple[int, int, int], Source]] = {}

    def path(self, uri: str) -> Path:
        """An untitled editor counts as a file at the root."""
        return file_path(uri) if uri.startswith("file:") else self.root / (re.sub(r"\W", "-", uri) + ".py")

    def edited(self, uri: str, text: str) -> None:
        self._open[self.path(uri)] = Source(uri, self.path(uri), text)

    def closed(self, uri: str) -> None:
        self._open.pop(self.path(uri), None)

    def changed_on_disk(self, uri: str) -> None:
        self._read.pop(self.path(uri), None)

    def at(self, uri: str) -> Source:
        try:
            return self.source(self.path(uri))
        except OSError as error:
            raise Refusal(
                f"Cannot read {self.label(self.path(uri))}: {error.strerror}. Check the path."
            ) from None

    def source(self, path: Path) -> Source:
        if path in self._open:
            return self._open[path]
        # The watcher's news may come after the request that needs it.
        status = path.stat()
        stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size
        if path not in self._read or self._read[path][0] != stamp:
            data = path.read_bytes()
            text = data.decode(errors="replace")
            self._read[path] = stamp, Source(path.as_uri(), path, text, is_utf8=text.encode() == data)
        return self._read[path][1]

    def sources(self) -> Iterator[Source]:
        paths = {path for path in self._open if self.owns(path)}
        for folder, folders, names in self.root.walk():
            folders[:] = [name for name in folders if not _is_foreign(folder / name)]
            paths.update(folder / name for name in names if name.endswith(SUFFIXES))
        for path in sorted(paths):
            if path in self._open or (path.is_file() and not path.is_symlink()):
                yield self.source(path)

    def mentioning(self, word: str) -> list[Source]:
        pattern = re.compile(rf"\b{re.escape(word)}\b")
        return [source for source in self.sources() if word in source.text and pattern.search(source.text)]

    def owns(self, path: Path) -> bool:
        """Whether this is the user's code, and not a library's."""
        return path.is_relative_to(self.root) and not any(
            _is_foreign(self.root / folder) for folder in path.relative_to(self.root).parents[:-1]
        )

    def label(self, path: Path) -> str:
        return str(path.relative_to(self.root) if path.is_relative_to(self.root) else path)

    @property
    def import_roots(self) -> list[Path]:
        sources = self.root / "src"
        is_layout = sources.is_dir() and not (sources / "__init__.py").exists()
        return [sources, self.root] if is_layout else [self.root]

    def change(
        self, edits: Mapping[Source, list[lsp.TextEdit]], new: Source | None = None
    ) -> lsp.WorkspaceEdit:
        changes: list[lsp.TextDocumentEdit | lsp.CreateFile] = [lsp.CreateFile(uri=new.uri)] if new else []
        for source, its_edits in edits.items():
            if not its_edits:
                continue
            if not source.is_utf8:
                label = self.label(source.path)
                raise Refusal(f"{label} is not UTF-8, so editing would damage it. Convert it first.")
            changes.append(lsp.TextDocumentEdit({"uri": source.uri, "version": None}, its_edits))
        return lsp.WorkspaceEdit(document_changes=changes)
