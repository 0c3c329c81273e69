"""A small task that works, to start one's own from."""

from pathlib import Path

from pixelide.models.errors import UsageError

_FILES = {
    "task.toml": """\
format = 1
instruction = "Make double() in main.py return twice its argument."
open = ["main.py"]

# The score is 1 if the tests in hidden/ pass. Other kinds: "function", "command".
[grade]
kind = "pytest"
""",
    "workspace/main.py": "def double(n):\n    return n\n",
    "solution/main.py": "def double(n):\n    return 2 * n\n",
    "hidden/test_main.py": "from main import double\n\n\ndef test_double():\n    assert double(4) == 8\n",
}


def write_scaffold(folder: Path) -> list[Path]:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in use. Name a new or empty folder.")
    for name, text in _FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return [folder / name for name in _FILES]
