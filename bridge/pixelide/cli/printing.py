"""Text for a terminal."""

import sys

_VISIBLE = {code: ascii(chr(code))[1:-1] for code in (*range(9), *range(11, 32), *range(127, 160))}


def harmless(text: str) -> str:
    """Text from a task or an agent, with the characters that a terminal would obey made visible."""
    return text.translate(_VISIBLE).encode(errors="backslashreplace").decode()


def show(result: str, *, as_json: bool) -> None:
    print(result if as_json else harmless(result))


def tell(message: str) -> None:
    """Progress and errors go to standard error, so that standard output holds the result alone."""
    print(harmless(message), file=sys.stderr, flush=True)
