"""`step`, without the command-line library: loading that takes longer than the step."""

import os

from pixelide.cli.printing import show
from pixelide.serve.client import ask

NAME_VARIABLE = "PIXELIDE_EPISODE"
DEFAULT_NAME = "default"


def read_plain(arguments: list[str]) -> tuple[list[str], str, bool] | None:
    """The arguments for `step`. None if they hold any other flag or a mistake, which are the library's."""
    actions, name, as_json = [], os.environ.get(NAME_VARIABLE) or DEFAULT_NAME, False
    words = iter(arguments)
    for word in words:
        if word == "--json":
            as_json = True
        elif word == "--name":
            name = next(words, "")
        elif word.startswith("--name="):
            name = word.removeprefix("--name=")
        elif word.startswith("-"):
            return None
        else:
            actions.append(word)
    return (actions, name, as_json) if actions and name else None


def step(actions: list[str], name: str, as_json: bool) -> None:
    show(ask(name, "step", actions, as_json=as_json), as_json=as_json)
