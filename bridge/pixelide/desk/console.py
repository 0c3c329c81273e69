"""A page's errors and open requests, from DevTools events. The page chooses the text, so it is cut."""

import json

from pixelide.desk.devtools import Json

MAX_ERRORS = 30
_MAX_LENGTH = 400
# These stay open for as long as the page likes.
_STREAMS = ("EventSource", "Media", "Ping")


class Console:
    def __init__(self, origin: str) -> None:
        self._origin = origin
        self.errors: list[str] = []
        self.errors_left_out = 0
        self.requests: dict[str, str] = {}
        self.requests_begun = 0

    def hear(self, method: str, event: Json) -> None:
        match method, event:
            case "Runtime.exceptionThrown", {"exceptionDetails": details}:
                self._add(f"{details['text']} {_shown(details.get('exception', {}))}", details)
            case "Runtime.consoleAPICalled", {"type": "error" | "assert" as kind, "args": values}:
                frames = event.get("stackTrace", {}).get("callFrames") or [{}]
                self._add(f"console.{kind}: {' '.join(map(_shown, values))}", frames[0])
            case "Log.entryAdded", {"entry": {"level": "error"} as entry}:
                if entry.get("url") != f"{self._origin}favicon.ico":  # The browser's own wish.
                    self._add(entry["text"], entry)
            case "Network.requestWillBeSent", {"requestId": request, "request": {"url": url}}:
                # A worker's own script, which has no loader, reports its end to the worker alone.
                if event.get("type") not in _STREAMS and event["loaderId"]:
                    self.requests[request] = self._short(url, 100)
                    self.requests_begun += 1
            case "Network.loadingFinished" | "Network.loadingFailed", {"requestId": request}:
                self.requests.pop(request, None)
            case "Network.responseReceived", {"requestId": request, "type": "Fetch"}:
                # A body that is never read never finishes. The probe follows one that is.
                self.requests.pop(request, None)
            case "Page.frameNavigated", {"frame": frame} if "parentId" not in frame:
                self.requests.clear()

    def _add(self, message: str, source: Json) -> None:
        line = f":{source['lineNumber'] + 1}" if "lineNumber" in source else ""
        place = f" ({self._short(source['url'], 100)}{line})" if source.get("url") else ""
        error = self._short(message, _MAX_LENGTH) + place
        if error in self.errors:
            return
        if len(self.errors) < MAX_ERRORS:
            self.errors.append(error)
        else:
            self.errors_left_out += 1

    def _short(self, text: str, limit: int) -> str:
        line = " ".join(text[: limit * 10].replace(self._origin, "").split())
        return (line if len(line) <= limit else f"{line[:limit]}…").encode(errors="replace").decode()


def _shown(value: Json) -> str:
    """A JavaScript value in one line, as a console would abridge it."""
    if value.get("subtype") == "error":
        return str(value.get("description", "")).split("\n    at ")[0]
    if "preview" in value:
        fields = (f"{field['name']}: {field.get('value')}" for field in value["preview"]["properties"])
        return f"{{{', '.join(fields)}}}"
    if "value" in value:
        return value["value"] if isinstance(value["value"], str) else json.dumps(value["value"])
    return str(value.get("description") or value.get("type", ""))
