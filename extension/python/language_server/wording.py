"""What a hover or a completion says of one of jedi's names, in the manner of jedi-language-server."""

from typing import Any

import docstring_to_markdown


def signatures(name: Any) -> list[str]:
    word = "def" if name.type == "function" else name.type
    if found := name.get_signatures():
        return [f"{word} {signature.to_string()}" for signature in found]
    if name.type == "property":
        return [f"{word} {name.name}"]
    return [f"{word} {name.name}()" if name.type in ("class", "function") else name.description]


def documentation(name: Any) -> str:
    if not (docstring := name.docstring(raw=True).strip()):
        return ""
    try:
        return docstring_to_markdown.convert(docstring).strip()
    except Exception:  # Its converters also fail on some text that they claim.
        return _fenced("text", docstring)


def hover(name: Any) -> str:
    header = "\n".join(signatures(name))
    details = []
    if text := documentation(name):
        details.append(text)
    elif not header.startswith(name.description):
        details.append(_fenced("python", name.description))
    if name.full_name and name.type != "module":
        details.append(f"**Full name:** `{name.full_name}`")
    return "\n".join([_fenced("python", header), *(["---", *details] if details else [])])


def _fenced(language: str, text: str) -> str:
    return f"```{language}\n{text}\n```"
