"""JSON-RPC over stdio. Requests are answered in turn, and one cancelled as it waited costs nothing."""

import json
import os
import select
import sys
from collections import deque
from collections.abc import Callable, Mapping
from functools import cache
from types import SimpleNamespace
from typing import Any

from .refusal import Refusal

_NO_SUCH_METHOD, _INTERNAL_ERROR, _CANCELLED, _FAILED = -32601, -32603, -32800, -32803
# Null says that no parameter is active. Without the field, the first one is.
_NULL_MATTERS = {"active_parameter"}


@cache
def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))


def _fields(value: object) -> dict[str, object]:
    fields = vars(value).items()
    return {_camel_case(name): field for name, field in fields if field is not None or name in _NULL_MATTERS}


class Connection:
    def __init__(self) -> None:
        self._output = sys.stdout.buffer
        sys.stdout = sys.stderr  # A library's stray print would break a message.
        self._unread = bytearray()
        self._waiting: deque[Any] = deque()
        self._cancelled: set[int | str] = set()

    def serve(self, methods: Mapping[str, Callable[[Any], object]]) -> None:
        """Until the client leaves. A method gets its parameters as attributes, named as in the protocol."""
        while self._receive() and (message := self._waiting.popleft()).method != "exit":
            number = getattr(message, "id", None)
            if number in self._cancelled:
                self._cancelled.remove(number)
                answer = _error(_CANCELLED, "The request was cancelled.")
            elif message.method in methods:
                answer = _call(methods[message.method], getattr(message, "params", None))
            else:
                answer = _error(_NO_SUCH_METHOD, f"There is no method {message.method}.")
            if number is not None:
                body = json.dumps({"jsonrpc": "2.0", "id": number, **answer}, default=_fields).encode()
                self._output.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
                self._output.flush()

    def _receive(self) -> bool:
        """Take in all that has come, and wait if that leaves nothing to do. False at the end of the input."""
        while not self._waiting or select.select([0], [], [], 0)[0]:
            if not (data := os.read(0, 2**18)):
                break
            self._unread += data
            while (message := self._take_message()) is not None:
                if message.method != "$/cancelRequest":
                    self._waiting.append(message)
                elif any(getattr(other, "id", None) == message.params.id for other in self._waiting):
                    self._cancelled.add(message.params.id)
        return bool(self._waiting)

    def _take_message(self) -> Any:
        if (start := self._unread.find(b"\r\n\r\n") + 4) < 4:
            return None
        end = start + int(self._unread[:start].lower().partition(b"content-length:")[2].split()[0])
        if len(self._unread) < end:
            return None
        body, self._unread = self._unread[start:end], self._unread[end:]
        return json.loads(body, object_hook=lambda fields: SimpleNamespace(**fields))


def _call(method: Callable[[Any], object], parameters: Any) -> dict[str, object]:
    try:
        return {"result": method(parameters)}
    except Refusal as refusal:
        return _error(_FAILED, str(refusal))
    except Exception as error:  # A fault in one request must not end the server.
        sys.excepthook(*sys.exc_info())
        return _error(_INTERNAL_ERROR, f"{type(error).__name__}: {error}")


def _error(code: int, message: str) -> dict[str, object]:
    return {"error": {"code": code, "message": message}}
