"""The tasks that are played: one file, a small project in several languages, and a large repository."""

import json
import os
import subprocess

from tests.support import BROKEN, HIDDEN_TEST, write_task

WORDS = ["total", "index", "buffer", "result", "window", "record", "cursor", "weight"]
MODULES = {
    f"{name}.py": "".join(
        f"def {name}_{number}({WORDS[number % 8]}, {WORDS[(number + 3) % 8]}):\n"
        f'    """Step {number} of {name}."""\n'
        f"    return {WORDS[number % 8]} * {number} + {WORDS[(number + 3) % 8]}\n\n\n"
        for number in range(120)
    )
    for name in ("parse", "render", "store", "utils")
}
_REPORT = '''"""Prints what the settings hold."""

import json
from pathlib import Path

from utils import utils_7


def summary(settings):
    """One line for each setting."""
    lines = [f"{name}: {value}" for name, value in sorted(settings.items())]
    return "\\n".join(lines)


settings = json.loads(Path("config.json").read_text())
print(summary(settings))
print("checksum", utils_7(6, 5))
'''
_CART = """// A shopping cart.

export interface Item {
  name: string;
  price: number;
}

export class Cart {
  items: Item[] = [];

  total(): number {
    return this.items.reduce((sum, item) => sum + item.price, 0);
  }
}

const cart = new Cart();
cart.items.push({ name: "tea", price: cart.total() + 3 });
"""
_PAGE = """<!doctype html>
<meta charset="utf-8" />
<title>Shop</title>
<style>
  body { font-family: sans-serif; background: #fdf6e3; }
</style>
<h1>Shop</h1>
<button onclick="count.textContent++">Add to cart</button>
<p id="count">0</p>
"""
_README = "# Shop\n\n" + "".join(
    f"## The {word}\n\nEach *{word}* is read by `parse_{number}`:\n\n- once\n- in order\n\n"
    f"```python\nparse_{number}({word}, 1)\n```\n\n"
    for number, word in enumerate(WORDS)
)
ONE_FILE = {"main.py": BROKEN}
PROJECT = {
    **ONE_FILE,
    **MODULES,
    "report.py": _REPORT,
    "cart.ts": _CART,
    "config.json": json.dumps({word: len(word) for word in WORDS}, indent=2) + "\n",
    "index.html": _PAGE,
    "README.md": _README,
    "notes.txt": "To do\n\n- double() does not double\n",
    "data/prices.txt": "".join(f"{word} {len(word)}\n" for word in WORDS),
    ".gitignore": "__pycache__/\n",
}
TABS = ["report.py", "parse.py", "store.py"]
_HIDDEN = {"test_main.py": HIDDEN_TEST}
# The status bar tells a commit's age, which must not change during a run.
_AUTHORSHIP = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "a"), ("EMAIL", "a@b"), ("DATE", "2020-01-01T00:00:00Z"))
}


def write_one_file(folder):
    return write_task(folder, ONE_FILE, open=list(ONE_FILE), hidden=_HIDDEN)


def write_repository(folder, files, tabs, count):
    """These files, padded to `count`, in one commit."""
    padding = range(count - len(files))
    more = {f"lib/p{n // 1000}/q{n // 20}/m{n}.py": f"VALUE = {n}\n" * 40 for n in padding}
    write_task(folder, files | more, open=tabs, hidden=_HIDDEN)
    commit = "git init -qb main && git add . && git -c gc.auto=0 commit -qm Start && git gc -q"
    subprocess.run(commit, shell=True, check=True, cwd=folder / "workspace", env=os.environ | _AUTHORSHIP)
    return folder


def write_project(folder, files=0):
    """With one change that is not committed."""
    write_repository(folder, PROJECT | {"notes.txt": "To do\n"}, TABS, files)
    (folder / "workspace/notes.txt").write_text(PROJECT["notes.txt"])
    return folder
