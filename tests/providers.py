"""A model's API on loopback, with scripted replies."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Status:
    """A reply that is an HTTP error."""

    code: int
    message: str = "Try again."
    headers: dict = field(default_factory=lambda: {"retry-after": "0"})


class Silence:
    """A reply that never comes."""


class Provider(ThreadingHTTPServer):
    """A subclass's `check` asserts what the real service demands, and a request that fails it gets a 400.

    A reply is a `Status`, `Silence`, a function of the request that gives a reply, or what `respond` takes.
    After the script, `then` is given for ever.
    """

    def __init__(self, *replies, then=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.then = deque(replies), then
        self.requests, self.headers, self.responses, self.rejected = [], [], [], []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def check(self, path, headers, request):
        raise NotImplementedError

    def respond(self, reply, request):
        """The response's JSON."""
        raise NotImplementedError

    def error_body(self, status):
        return {"type": "error", "error": {"type": "error", "message": status.message}}

    def answer(self, path, headers, request):
        try:
            self.check(path, headers, request)
            assert self.replies or self.then, "The script has no reply left."
        except (AssertionError, ValueError, LookupError) as error:
            self.rejected.append(repr(error))
            return Status(400, repr(error))
        self.requests.append(request)
        self.headers.append(headers)
        reply = self.replies.popleft() if self.replies else self.then
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Status | Silence):
            return reply
        self.responses.append(response := self.respond(reply, request))
        return response


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        answer = self.server.answer(self.path, {k.lower(): v for k, v in self.headers.items()}, request)
        if isinstance(answer, Silence):
            self.server.closing.wait()
            return
        failed = isinstance(answer, Status)
        body = json.dumps(self.server.error_body(answer) if failed else answer).encode()
        self.send_response(answer.code if failed else 200)
        sent = {"content-type": "application/json", "content-length": len(body)}
        for name, value in (sent | (answer.headers if failed else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
