"""Helpers for the tests of navigating and refactoring."""

from pixelide.sandbox.transfer import get_files

# On a busy machine, a server takes longer to start than a step waits by default.
PERSON = {"settle_timeout": 30}
AGENT = {**PERSON, "mode": "assisted"}


def ask(vscode, action, **fields):
    error = refusal(vscode, action, **fields)
    assert not error, error
    assert vscode.info["settled"]
    return vscode.obs["text"]


def refusal(vscode, action, **fields):
    return vscode.attempt({"type": action, **fields})


def on_disk(vscode):
    files = vscode.run(get_files(vscode.episode.workspace, "/workspace"))
    return {path: file.content.decode() for path, file in files.items()}


def on_screen(vscode, selector):
    """The text of the visible elements that match."""
    found = f"[...document.querySelectorAll({selector!r})].filter((element) => element.checkVisibility())"
    return vscode.evaluate(f"{found}.map((element) => element.innerText).join()").replace("\xa0", " ")
