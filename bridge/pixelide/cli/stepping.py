"""`step` and `stop`, without the command-line library: loading that takes longer than the step."""

import os

from pixelide.cli.printing import show
from pixelide.serve.client import ask

NAME_VARIABLE = "PIXELIDE_EPISODE"
DEFAULT_NAME = "default"


def read_plain(arguments: list[str]) -> tuple[str, list[str], str, bool] | None:
    """The arguments for `call`. None for any other command or flag, or a mistake: those are the library's."""
    actions, name, as_json = [], os.environ.get(NAME_VARIABLE) or DEFAULT_NAME, False
    words = iter(arguments)
    command = next(words, "")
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
    return (command, actions, name, as_json) if name and command == ("step" if actions else "stop") else None


def call(command: str, arguments: list[str], name: str, as_json: bool) -> None:
    show(ask(name, command, arguments, as_json=as_json), as_json=as_json)
