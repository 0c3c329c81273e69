"""Sections as plain text. A table that is too wide goes on below, so that no number is cut."""

import textwrap
from collections.abc import Callable, Iterator, Sequence

from rich.cells import cell_len

from pixelide.experiments.report.tables import Section

_GAP = "  "


def _blocks(widths: Sequence[int], room: int) -> Iterator[list[int]]:
    block = [0]
    for column in range(1, len(widths)):
        if len(block) > 1 and sum(widths[each] + len(_GAP) for each in block) + widths[column] > room:
            yield block
            block = [0]
        block.append(column)
    yield block


def _table(rows: Sequence[Sequence[str]], room: int) -> Iterator[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    for number, block in enumerate(_blocks(widths, room)):
        if number:
            yield ""
        for row in ruled:
            pads = {column: " " * (widths[column] - cell_len(row[column])) for column in block}
            yield _GAP.join([row[0] + pads[0], *(pads[column] + row[column] for column in block[1:])])


def as_text(sections: Sequence[Section], width: int, clean: Callable[[str], str]) -> str:
    """`clean` makes a cell safe to print, before its width is taken."""
    lines = []
    for section in sections:
        lines += ["", *textwrap.wrap(clean(section.title), width)]
        if section.rows:
            lines += _table([[clean(" ".join(cell.split())) for cell in row] for row in section.rows], width)
        for note in section.notes:
            lines += textwrap.wrap(
                clean(note), width, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
            )
    return "\n".join(lines[1:])
