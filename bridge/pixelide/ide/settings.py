"""The VS Code settings that every episode starts with. docs/environment.md gives the reasons."""

import json
from collections.abc import Mapping

from pydantic import JsonValue

from pixelide.models.errors import UsageError

Settings = Mapping[str, JsonValue]

LITERAL_TYPING: Settings = {
    "editor.autoIndent": "none",
    "editor.autoClosingBrackets": "never",
    "editor.autoClosingComments": "never",
    "editor.autoClosingQuotes": "never",
    "editor.autoSurround": "never",
    "editor.acceptSuggestionOnEnter": "off",
    "editor.acceptSuggestionOnCommitCharacter": False,
    "editor.trimAutoWhitespace": False,
    "editor.unusualLineTerminators": "off",
    "html.autoClosingTags": False,
    "html.autoCreateQuotes": False,
    "js/ts.autoClosingTags.enabled": False,
}
# Built-in extensions turn auto-indent on for these, which outranks a setting for all languages.
_SELF_INDENTING = ("yaml", "dockercompose", "prompt", "instructions", "chatagent", "skill")

_DEFAULTS: Settings = {
    **LITERAL_TYPING,
    "files.autoSave": "afterDelay",
    # A screen that rests, drawn where the probe can follow it.
    "editor.cursorBlinking": "solid",
    "editor.experimental.asyncTokenization": False,
    "workbench.reduceMotion": "on",
    "terminal.integrated.gpuAcceleration": "off",
    "terminal.integrated.localEchoEnabled": "off",
    # The desktop application's look and single window.
    "workbench.colorTheme": "Dark Modern",
    "window.menuBarVisibility": "classic",
    "window.openFoldersInNewWindow": "off",
    "window.confirmBeforeClose": "never",
    # Nothing that greets, advertises or needs the network.
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.enableExperiments": False,
    "workbench.settings.enableNaturalLanguageSearch": False,
    "terminal.integrated.initialHint": False,
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "json.schemaDownload.enable": False,
    "js/ts.tsserver.automaticTypeAcquisition.enabled": False,
    "remote.autoForwardPorts": False,
    "telemetry.telemetryLevel": "off",
}


def settings_file(overrides: Settings) -> bytes:
    """The user's settings.json. An override of None gives VS Code's own default."""
    settings = {**_DEFAULTS, **overrides}
    if settings["editor.autoIndent"] == "none":
        for language in _SELF_INDENTING:
            own = settings.get(f"[{language}]")
            settings[f"[{language}]"] = {
                "editor.autoIndent": "none",
                **(own if isinstance(own, dict) else {}),
            }
    chosen = {name: value for name, value in settings.items() if value is not None}
    return json.dumps(chosen, indent=4).encode() + b"\n"


def zoom_level(overrides: Settings) -> float:
    """`window.zoomLevel`, which VS Code in a browser leaves to the browser. Both scale by 1.2 a level."""
    level = overrides.get("window.zoomLevel") or 0
    if not isinstance(level, int | float) or not -7 <= level <= 8:
        raise UsageError(f"The setting window.zoomLevel must be a number from -7 to 8, not {level!r}.")
    return level
