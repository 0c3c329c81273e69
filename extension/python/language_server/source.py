"""One version of one file, and the translation between its points and LSP's positions."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from . import lsp

# A line from 1 and a column from 0 in code points, as jedi counts. LSP counts UTF-16 units.
Point = tuple[int, int]


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Unlike str.splitlines, this does not break at form feeds, and neither do editors."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


@dataclass(eq=False)
class Source:
    """Never changed, so results can be cached under it."""

    uri: str
    path: Path
    stored: str
    is_utf8: bool = True

    @cached_property
    def text(self) -> str:
        """With line feeds and no byte order mark. Edits put the file's own line ending back."""
        return with_line_feeds(self.stored.removeprefix("\ufeff"))

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_ending(self) -> str:
        first = re.search(r"\r\n|\r|\n", self.stored)
        return first[0] if first else "\n"

    def point(self, position: lsp.Position) -> Point:
        if position.line >= len(self.lines):
            return len(self.lines), len(self.lines[-1])
        units = self.lines[position.line].encode("utf-16-le", "surrogatepass")[: 2 * position.character]
        return position.line + 1, len(units.decode("utf-16-le", "surrogatepass"))

    def position(self, point: Point) -> lsp.Position:
        line, column = point if point[0] <= len(self.lines) else (len(self.lines), len(self.lines[-1]))
        before = self.lines[line - 1][:column]
        return lsp.Position(line - 1, len(before.encode("utf-16-le", "surrogatepass")) // 2)

    def offset(self, point: Point) -> int:
        return sum(len(line) + 1 for line in self.lines[: point[0] - 1]) + point[1]

    def point_at(self, offset: int) -> Point:
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset) - 1

    def range(self, start: Point, end: Point) -> lsp.Range:
        return lsp.Range(self.position(start), self.position(end))

    def word_range(self, start: Point, word: str) -> lsp.Range:
        return self.range(start, (start[0], start[1] + len(word)))

    def edit(self, start: Point, end: Point, text: str) -> lsp.TextEdit:
        return lsp.TextEdit(self.range(start, end), text.replace("\n", self.line_ending))

    def edits_to(self, text: str) -> list[lsp.TextEdit]:
        """Edits that turn this into `text` and touch only the lines that differ."""
        old, new = split_lines(self.text), split_lines(text)
        return [
            self.edit((start + 1, 0), (end + 1, 0), "".join(new[new_start:new_end]))
            for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
            if change != "equal"
        ]
