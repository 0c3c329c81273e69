"""Diagnostics, their fixes, and formatting, from ruff."""

import json
import subprocess
import sys
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from . import lsp
from .interpreter import interpreter
from .refusal import Refusal
from .source import Point, Source, with_line_feeds
from .workspace import Workspace

SYNTAX_ERROR = "invalid-syntax"
UNDEFINED_NAME = "F821"
UNUSED_IMPORT = "F401"
_UNUSED = {UNUSED_IMPORT, "F841"}
# Code with any of these fails when it runs.
_ERRORS = ("F404", "F50", "F7", UNDEFINED_NAME, "F822", "F823", SYNTAX_ERROR)


class Finding(NamedTuple):
    diagnostic: lsp.Diagnostic
    fix_title: str
    fix: list[lsp.TextEdit]
    fix_is_safe: bool


def _run(source: Source, *arguments: str) -> str:
    command = [str(Path(sys.executable).with_name("ruff")), *arguments, "--no-cache"]
    command += ["--stdin-filename", str(source.path)]
    result = subprocess.run(command, input=source.text.encode(errors="replace"), capture_output=True)
    if result.returncode:
        reason = " ".join(result.stderr.decode(errors="replace").split()).removeprefix("error: ")
        raise Refusal(f"ruff: {reason}. Correct that, then try again.")
    return result.stdout.decode()


def _span(item: Any) -> tuple[Point, Point]:
    start, end = item["location"], item["end_location"]
    return (start["row"], start["column"] - 1), (end["row"], end["column"] - 1)


@lru_cache(maxsize=256)
def findings(source: Source) -> list[Finding]:
    """The same rules in every workspace: faults, not a project's style."""
    version = f"py3{min(max(interpreter().minor_version, 7), 14)}"
    options = ["--isolated", "--select=F", "--ignore=F403,F405", f"--target-version={version}"]
    found = []
    for item in json.loads(_run(source, "check", *options, "--exit-zero", "--output-format=json")):
        code, fix = item["code"] or SYNTAX_ERROR, item["fix"] or {}
        diagnostic = lsp.Diagnostic(
            range=source.range(*_span(item)),
            message=item["message"],
            severity=lsp.DiagnosticSeverity.Error
            if code.startswith(_ERRORS)
            else lsp.DiagnosticSeverity.Warning,
            code=code,
            source="ruff",
            tags=[lsp.DiagnosticTag.Unnecessary] if code in _UNUSED else None,
        )
        edits = [source.edit(*_span(edit), edit["content"]) for edit in fix.get("edits", ())]
        title = fix.get("message") or f"Fix {code}"
        found.append(Finding(diagnostic, title, edits, fix.get("applicability") == "safe"))
    return found


def undefined_name(diagnostic: lsp.Diagnostic) -> str | None:
    return diagnostic.message.split("`")[1] if diagnostic.code == UNDEFINED_NAME else None


def check_nothing_lost(workspace: Workspace, old: Source, new: Source, inherited: Source) -> None:
    """The last check on a refactoring: it brings no error that was not in `old` or `inherited`."""

    def errors(source: Source) -> set[str]:
        found = (finding.diagnostic for finding in findings(source))
        return {item.message for item in found if item.severity == lsp.DiagnosticSeverity.Error}

    for message in errors(new) - errors(old) - errors(inherited):
        raise Refusal(f"That would break {workspace.label(old.path)}: {message}. Make this change by hand.")


def formatting(source: Source) -> list[lsp.TextEdit]:
    """In the project's own style, if it configures ruff."""
    return source.edits_to(with_line_feeds(_run(source, "format")))
