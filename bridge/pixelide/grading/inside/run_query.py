"""Run the query on standard input, and print a digest of its set of rows, which is short however many."""

import json
import resource
import sqlite3
import sys
from hashlib import sha256

MAX_ROWS = 5_000_000
MAX_MEMORY = 2**31


def comparable(value: object) -> object:
    """As in Python's own comparison of rows, 1.0 equals 1."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def summary(cursor: sqlite3.Cursor) -> dict[str, object]:
    if cursor.description is None:
        return {"fault": "It is no SELECT statement."}
    rows = set()
    for row in cursor:
        rows.add(sha256(ascii(list(map(comparable, row))).encode()).digest())
        if len(rows) > MAX_ROWS:
            return {"fault": f"It gives over {MAX_ROWS:,} distinct rows."}
    return {"rows": len(rows), "digest": sha256(b"".join(sorted(rows))).hexdigest()}


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    connection = sqlite3.connect(f"file:{sys.argv[1]}?mode=ro&immutable=1", uri=True, isolation_level=None)
    connection.text_factory = lambda data: data.decode(errors="surrogateescape")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.execute("SELECT count(*) FROM sqlite_schema").fetchall()
    print("started", flush=True)
    try:
        # `execute` refuses more than one statement.
        result = summary(connection.execute(sys.stdin.buffer.read().decode()))
    except MemoryError:
        result = {"fault": f"It needs over {MAX_MEMORY // 2**30} GiB of memory."}
    except (sqlite3.Error, ValueError) as error:
        result = {"fault": f"{str(error)[:1000].rstrip('.')}."}
    print(json.dumps(result))


if __name__ == "__main__":
    main()
