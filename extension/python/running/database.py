"""Answer one request about a SQLite file: JSON on stdin, text on stdout, or a reason and exit status 1."""

import json
import re
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

MAX_CELL = 200
MAX_PADDING = 40
COUNTING_SECONDS = 5
COMMENTS = re.compile(r"--[^\n]*|/\*.*?(?:\*/|$)", re.DOTALL)
OUTSIDE_TRANSACTIONS = ("begin", "commit", "end", "rollback", "vacuum")


class Refusal(Exception):
    pass


def connect(path: Path, *, write: bool) -> sqlite3.Connection:
    with path.open("rb") as file:
        header = file.read(20)
    if header and not header.startswith(b"SQLite format 3\0"):
        raise Refusal(f"{path.name} is not a SQLite database. Give a database file.")
    options = "mode=rw" if write else "mode=ro"
    # A reader of an idle database in WAL mode would leave -wal and -shm files behind.
    if not write and header[18:19] == b"\2" and not Path(f"{path}-wal").exists():
        options += "&immutable=1"
    connection = sqlite3.connect(f"{path.as_uri()}?{options}", uri=True, isolation_level=None)
    connection.text_factory = lambda data: data.decode(errors="replace")
    connection.set_authorizer(forbid_other_files)
    return connection


def forbid_other_files(action: int, name: str | None, *_: str | None) -> int:
    """ATTACH and VACUUM INTO create files, even from a read-only connection. Plain VACUUM attaches ''."""
    other = action == sqlite3.SQLITE_ATTACH and name not in ("", ":memory:")
    return sqlite3.SQLITE_DENY if other else sqlite3.SQLITE_OK


def interrupt_after(connection: sqlite3.Connection, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)


def schema(connection: sqlite3.Connection, table: str | None) -> str:
    entries = connection.execute(
        "SELECT type, tbl_name, sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*'"
        " ORDER BY tbl_name, type NOT IN ('table', 'view'), name"
    ).fetchall()
    if not entries:
        return "-- The database has no tables."
    names = ", ".join(dict.fromkeys(name for _, name, _ in entries))
    chosen = [entry for entry in entries if table is None or entry[1].lower() == table.lower()]
    if not chosen:
        raise Refusal(f"There is no table {table}. There are: {names}")
    interrupt_after(connection, COUNTING_SECONDS)
    parts = [
        f"{sql}; -- {row_count(connection, name)}" if kind == "table" else f"{sql};"
        for kind, name, sql in chosen
    ]
    # The names come first, so that they survive the cutting of a long answer.
    return "\n".join(parts if table else [f"-- Tables and views: {names}", *parts])


def row_count(connection: sqlite3.Connection, table: str) -> str:
    quoted = table.replace('"', '""')
    try:
        return counted(connection.execute(f'SELECT count(*) FROM "{quoted}" WHERE 1').fetchone()[0])
    except sqlite3.Error as error:
        return f"rows not counted ({error})"


def counted(rows: int) -> str:
    return "1 row" if rows == 1 else f"{rows} rows"


def statements(script: str) -> Iterator[str]:
    start = 0
    for semicolon in re.finditer(";", script):
        if sqlite3.complete_statement(script[start : semicolon.end()]):
            yield script[start : semicolon.end()]
            start = semicolon.end()
    yield script[start:]


def keyword(statement: str) -> str:
    word = re.search(r"\w+", COMMENTS.sub("", statement))
    return word[0].lower() if word else ""


def cell(value: object) -> str:
    if value is None:
        return "NULL"
    text = f"x'{value.hex()}'" if isinstance(value, bytes) else str(value)
    shown = text[:MAX_CELL]
    # Text is quoted where it could be taken for something else.
    if isinstance(value, str) and (
        text in ("", "NULL") or text != text.strip() or "|" in text or not text.isprintable()
    ):
        shown = repr(shown)
    return shown if len(text) <= MAX_CELL else f"{shown}[{len(text) - MAX_CELL} more characters]"


def result(cursor: sqlite3.Cursor, max_rows: int) -> str:
    if cursor.description is None:
        return "Done." if cursor.rowcount < 0 else f"{counted(cursor.rowcount)} changed."
    rows = cursor.fetchmany(max_rows + 1)
    grid = [[cell(value) for value in row] for row in [[c[0] for c in cursor.description], *rows[:max_rows]]]
    widths = [min(MAX_PADDING, max(map(len, column))) for column in zip(*grid, strict=True)]
    lines = [" | ".join(map(str.ljust, row, widths)).rstrip() for row in grid]
    more = f"the first {counted(max_rows)}; there are more"
    return "\n".join([*lines, f"({more if len(rows) > max_rows else counted(len(rows))})"])


def query(connection: sqlite3.Connection, script: str, max_rows: int, timeout: float) -> str:
    parts = [part for part in statements(script) if COMMENTS.sub("", part).strip("; \t\r\n")]
    if not parts:
        raise Refusal("The query holds no statement.")
    manual = any(keyword(part) in OUTSIDE_TRANSACTIONS for part in parts)
    together = len(parts) > 1 and not manual
    interrupt_after(connection, timeout)
    results = []
    for number, part in enumerate(parts, 1):
        # Leading pragmas come first: inside a transaction, `foreign_keys` would be ignored.
        if together and not connection.in_transaction and keyword(part) != "pragma":
            connection.execute("BEGIN")
        try:
            with closing(connection.execute(part)) as cursor:
                results.append(result(cursor, max_rows))
        except sqlite3.Error as error:
            kept = "Nothing was changed." if together else "What was committed before it stays."
            place = f" That was statement {number} of {len(parts)}. {kept}" if len(parts) > 1 else ""
            raise Refusal(explained(error, timeout) + place) from None
    if together:
        connection.commit()
    elif connection.in_transaction:
        raise Refusal("The last transaction was rolled back, because it has no COMMIT. Add one.")
    return "\n\n".join(results)


def explained(error: sqlite3.Error, timeout: float) -> str:
    remedies = {
        "SQLITE_READONLY": "Queries are read-only unless changes are allowed (write).",
        "SQLITE_INTERRUPT": f"It ran for over {timeout:g} s. Narrow the query or raise the timeout.",
        "SQLITE_AUTH": "A query cannot open or create another file.",
    }
    return f"SQLite: {error}. {remedies.get(getattr(error, 'sqlite_errorname', ''), '')}".strip()


def main() -> None:
    request = json.load(sys.stdin)
    try:
        with closing(
            connect(Path(request["file"]).resolve(), write=request.get("write", False))
        ) as connection:
            if "query" in request:
                print(query(connection, request["query"], request["max_rows"], request["timeout"]))
            else:
                print(schema(connection, request["table"]))
    except (Refusal, OSError, ValueError, sqlite3.Error) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
