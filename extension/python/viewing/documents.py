"""One screenful of a PDF, a workbook or a CSV file: a request on stdin, and JSON on stdout."""

import base64
import codecs
import csv
import datetime
import json
import re
import resource
import struct
import sys
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

PAGES = 10
PAGE_WIDTH, PAGE_HEIGHT = 1200, 2400
ROWS, COLUMNS = 200, 300
MAX_CELL = 500
MAX_TEXT = 50_000
MAX_MEMORY = 2**31


def png(bitmap: Any) -> str:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    pixels, length = bytes(bitmap.buffer), bitmap.width * 3
    lines = b"".join(b"\0" + pixels[at : at + length] for at in range(0, len(pixels), bitmap.stride))
    header = struct.pack(">IIBBBBB", bitmap.width, bitmap.height, 8, 2, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(lines, 1)) + chunk(b"IEND", b"")
    return base64.b64encode(b"\x89PNG\r\n\x1a\n" + chunks).decode()


def pdf(path: Path, tab: int, first: int) -> dict[str, object]:
    import pypdfium2

    def picture(page: Any) -> str:
        scale = min(PAGE_WIDTH / page.get_width(), PAGE_HEIGHT / page.get_height())
        layout = {"rev_byteorder": True, "force_bitmap_format": pypdfium2.raw.FPDFBitmap_BGR}
        return png(page.render(scale=scale, **layout))

    document = pypdfium2.PdfDocument(path)
    document.init_forms()
    pages = [document[index] for index in range(first, min(first + PAGES, len(document)))]
    shown = [
        cut(page.get_textpage().get_text_bounded(), MAX_TEXT) if tab else picture(page) for page in pages
    ]
    return {
        "kind": "text" if tab else "pictures",
        "tabs": ["Pages", "Text"],
        "items": [[each] for each in shown],
        "step": PAGES,
        "more": first + PAGES < len(document),
        "total": len(document),
    }


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}[{len(text) - limit} more characters]"


def table(rows: Iterable[Sequence[str]], tabs: list[str]) -> dict[str, object]:
    """`rows` start at the first to show."""
    items, wide = [], False
    for row in islice(rows, ROWS + 1):
        cells = [cut(cell, MAX_CELL) for cell in row[:COLUMNS]]
        while cells and not cells[-1]:
            cells.pop()
        items.append(cells)
        wide |= any(row[COLUMNS:])
    note = f"Only the first {COLUMNS} columns are shown." if wide else ""
    more = len(items) > ROWS
    return {"kind": "rows", "tabs": tabs, "items": items[:ROWS], "step": ROWS, "more": more, "note": note}


def cell_text(value: object, number_format: str | None) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        is_percentage = "%" in re.sub(r'".*?"|\\.', "", number_format or "")
        return f"{value * 100:.15g}%" if is_percentage else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(getattr(value, "text", value))  # An array formula has `text`.


def workbook(path: Path, tab: int, first: int) -> dict[str, object]:
    import openpyxl

    def sheets(*, data_only: bool) -> Any:
        return openpyxl.load_workbook(path, read_only=True, data_only=data_only, keep_links=False).worksheets

    def read(sheet: Any) -> list[list[str]]:
        sheet.reset_dimensions()  # Some programs record a wrong size.
        rows = islice(sheet.iter_rows(min_row=first + 1), ROWS + 1)
        return [[cell_text(cell.value, cell.number_format) for cell in row] for row in rows]

    stored = sheets(data_only=True)
    tab = min(tab, len(stored) - 1)
    rows, written = read(stored[tab]), read(sheets(data_only=False)[tab])
    # A workbook that a script wrote holds no results, so its formulas stand in for them.
    pairs = (pair for both in zip(rows, written, strict=True) for pair in zip(*both, strict=True))
    if not any(value and value != formula for value, formula in pairs):
        rows = written
    return table(rows, [sheet.title for sheet in stored])


def encoding_of(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8-sig"


def delimited(path: Path, tab: int, first: int) -> dict[str, object]:
    csv.field_size_limit(2**26)
    with path.open("rb") as raw:
        encoding = encoding_of(raw.read(2**20))
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        heading = Counter(re.sub(r'"[^"]*"', "", file.read(2**16)).lstrip("\r\n").partition("\n")[0])
        delimiter = "\t" if path.suffix.lower() == ".tsv" else max(",;\t", key=lambda each: heading[each])
        file.seek(0)
        return table(islice(csv.reader(file, delimiter=delimiter), first, None), [])


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    warnings.simplefilter("ignore")
    request = json.load(sys.stdin)
    path = Path(request["file"])
    reader = {".pdf": pdf, ".xlsx": workbook, ".xlsm": workbook}.get(path.suffix.lower(), delimited)
    try:
        json.dump(reader(path, request["tab"], request["first"]), sys.stdout)
    except Exception as error:  # A damaged file can make these libraries raise anything.
        sys.exit(f"{path.name} cannot be shown. {str(error)[:300] or type(error).__name__}")


if __name__ == "__main__":
    main()
