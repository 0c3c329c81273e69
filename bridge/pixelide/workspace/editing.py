"""Edits on bytes, so that all outside an edit stays as it is, whatever the encoding."""

import codecs
import re

from pixelide.models.errors import ActionError

_LINE_BREAK = rb"\r?\n"
_LINES_NAMED = 10


def lines_of(content: bytes) -> list[bytes]:
    """With their ends, numbered as an editor numbers them."""
    return content.splitlines(keepends=True)


def require_text(content: bytes) -> None:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ActionError("The file is UTF-16. Use bash, for example `iconv -f UTF-16`.")
    if b"\0" in content[:8000]:
        raise ActionError(f"The file is binary ({len(content):,} bytes). Use bash to look at it.")


def _line_break_near(content: bytes, at: int) -> bytes:
    end = content.find(b"\n", at)
    end = content.rfind(b"\n") if end < 0 else end
    return b"\r\n" if end > 0 and content[end - 1 : end] == b"\r" else b"\n"


def _spliced(content: bytes, start: int, end: int, text: str, *, near: int) -> bytes:
    """A plain line break in `text` becomes the kind that the file has there."""
    new = re.sub(rb"(?<!\r)\n", _line_break_near(content, near), text.encode())
    return content[:start] + new + content[end:]


def replace(content: bytes, old: str, new: str) -> tuple[bytes, int]:
    """The new content, and the line on which the edit starts."""
    require_text(content)
    pattern = _LINE_BREAK.join(map(re.escape, old.encode().split(b"\n")))
    if old.startswith("\n"):  # Or CRLF would match twice, at each of its bytes.
        pattern = rb"(?<!\r)" + pattern
    finder = re.compile(pattern)
    if not (first := finder.search(content)):
        raise ActionError("The old text is not in the file. Read it, and copy the text with its whitespace.")
    if finder.search(content, first.start() + 1):  # Overlapping matches are as ambiguous as separate ones.
        starts = [match.start() for match in re.finditer(b"(?=%s)" % pattern, content)]
        lines = ", ".join(str(content.count(b"\n", 0, start) + 1) for start in starts[:_LINES_NAMED])
        raise ActionError(
            f"The old text has {len(starts)} matches, on lines {lines}"
            f"{' and more' * (len(starts) > _LINES_NAMED)}. Give more of it, so that it has one."
        )
    start, end = first.span()
    return _spliced(content, start, end, new, near=start), content.count(b"\n", 0, start) + 1


def insert(content: bytes, after: int, text: str) -> bytes:
    require_text(content)
    mark = len(codecs.BOM_UTF8) if content.startswith(codecs.BOM_UTF8) else 0
    lines = lines_of(content[mark:])
    if after > len(lines):
        raise ActionError(f"The file has {len(lines)} lines. Give a line from 0 to {len(lines)}.")
    at = mark + sum(map(len, lines[:after]))
    if after and not lines[after - 1].endswith((b"\n", b"\r")):
        text = f"\n{text}"
    elif not text.endswith("\n"):
        text += "\n"
    return _spliced(content, at, at, text, near=max(0, at - 1))
