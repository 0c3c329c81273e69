"""Profiles and SQL, by keyboard and by the actions."""

import re
import sqlite3
from contextlib import closing

from tests.support import palette, typed
from tests.uses import uses

SLOW = """\
import sys
from helper import quick

def slow():
    total = 0
    for i in range(1_000_000):
        total += i * i

for _ in range(3):
    slow()
    quick()
print("done", *sys.argv[1:])
sys.exit(3)
"""
PROGRAMS = {
    "slow.py": SLOW,
    "helper.py": "def quick():\n    pass\n",
    "spin.py": "def spin():\n    while True: pass\nspin()\n",
    "spin.js": "function spin() { for (;;); }\nconsole.log('began');\nspin();\n",
    "broken.py": "def (\n",
    "notes.txt": "",
}
SHOP = """
PRAGMA journal_mode = WAL;
CREATE TABLE item (name TEXT, price REAL);
INSERT INTO item VALUES ('pen', 1.5), ('NULL', NULL), ('a;b', 3);
"""
QUERY = "SELECT name, price FROM item ORDER BY rowid;"
ROWS = "name   | price\npen    | 1.5\n'NULL' | NULL\na;b    | 3.0\n(3 rows)"
ORPHAN = "PRAGMA foreign_keys = ON; CREATE TABLE t (a UNIQUE, b REFERENCES t(a)); INSERT INTO t VALUES (1, 2)"
FOREVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def answer(driver, kind, **fields):
    driver.do({"type": kind, **fields})
    assert driver.obs["text"].strip() == driver.editor["text"]
    return driver.editor["text"]


def without_times(report):
    lines = report.splitlines()
    return [re.sub(r" *\d+\.\d+", "", line) for line in (lines[0], lines[4], lines[-1])]


def test_profile_by_keyboard_and_by_action(shared_ide):
    driver = shared_ide(PROGRAMS, cold=True, mode="assisted", settle_timeout=60)
    by_keyboard = without_times(driver.do(*palette("Profile This File"))["text"])
    assert by_keyboard == ["slow.py exited with code 3. s profiled.", "         3  slow  slow.py:4", "done"]
    assert uses(driver) == ["profile"]
    assert without_times(answer(driver, "profile", path="slow.py")) == by_keyboard
    assert uses(driver) == ["profile"]
    assert answer(driver, "profile", path="slow.py", args=["x y"]).endswith("done x y")
    assert len(driver.editor["tabs"]) == 2

    for path in ("spin.py", "spin.js"):
        report = answer(driver, "profile", path=path, timeout=1.5)
        assert report.startswith(f"{path} was ended at the timeout of 1.5 s.")
        assert f"spin  {path}:1" in report
    assert "SyntaxError" in driver.attempt({"type": "profile", "path": "broken.py"})
    assert not uses(driver)
    assert "no file gone.py" in driver.attempt({"type": "profile", "path": "gone.py"})
    assert "neither Python nor JavaScript" in driver.attempt({"type": "profile", "path": "notes.txt"})
    assert sorted(driver.shell("ls -A").stderr.split()) == sorted(PROGRAMS)


def test_sql_by_keyboard_and_by_action(shared_ide, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(SHOP)
    files = {"ask.sql": QUERY, "shop.db": (tmp_path / "shop.db").read_bytes()}
    driver = shared_ide(files, cold=True, mode="assisted", marks=True, settle_timeout=60)

    def ask(query, **fields):
        return answer(driver, "sql_query", path="shop.db", query=query, **fields)

    def refusal(query, path="shop.db", **fields):
        return driver.attempt({"type": "sql_query", "path": path, "query": query, **fields})

    assert driver.do(*palette("SQL: Run Query"))["text"] == ROWS == ask(QUERY)
    assert uses(driver) == ["sql"]
    assert driver.do(*palette("SQL: Run Query"), typed("SELECT 6 * 7 AS n\n"))["text"] == "n\n42\n(1 row)"
    schema = driver.do(*palette("SQL: Show Database Schema"))["text"]
    assert uses(driver) == ["sql"]
    assert schema.endswith("CREATE TABLE item (name TEXT, price REAL); -- 3 rows")
    assert answer(driver, "sql_schema", path="shop.db") == schema

    assert ask(FOREVER + "SELECT i FROM n", max_rows=2) == "i\n1\n2\n(the first 2 rows; there are more)"
    assert "x[100 more characters]" in ask("SELECT printf('%.300c', 'x')")
    assert "over 0.2 s" in refusal(FOREVER + "SELECT max(i) FROM n", timeout=0.2)
    assert "read-only" in refusal("DELETE FROM item")
    assert not uses(driver)
    assert "another file" in refusal("VACUUM INTO '/workspace/copy.db'")
    assert "no file gone.db" in refusal(QUERY, path="gone.db", write=True)
    assert "not a SQLite database" in refusal(QUERY, path="ask.sql")
    assert sorted(driver.shell("ls -A").stderr.split()) == sorted(files)

    assert "Nothing was changed" in refusal("DELETE FROM item; SELECT nothing_here", write=True)
    assert ask("DELETE FROM item WHERE name = 'a;b'; -- gone", write=True) == "1 row changed."
    assert ask("SELECT count(*) AS n FROM item") == "n\n2\n(1 row)"

    assert "FOREIGN KEY" in refusal(ORPHAN, write=True)

    driver.click("treeitem", "shop.db")
    assert uses(driver) == ["sql"]
    shown = "document.querySelector('iframe.webview').contentDocument.getElementById('active-frame')"
    assert "-- 2 rows" in driver.evaluate(f"{shown}.contentDocument.body.innerText")
    ask("DELETE FROM item", write=True)
    driver.click("tab", "shop.db")
    assert not uses(driver)
    assert "-- 0 rows" in driver.evaluate(f"{shown}.contentDocument.body.innerText")
