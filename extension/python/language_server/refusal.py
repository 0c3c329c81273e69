"""How the server says no."""

import keyword


class Refusal(Exception):
    """Its message reaches the user as it is, so it names the cause and the remedy."""


def check_identifier(name: str) -> None:
    if keyword.iskeyword(name):
        raise Refusal(f"`{name}` is a Python keyword. Choose another name.")
    if not name.isidentifier():
        raise Refusal(f"`{name}` is not a Python identifier. Use letters, digits and _, with no digit first.")
