"""A small client that drives the Python language server over stdio, with no IDE."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import unquote, urlparse

from pixelide.runtime import conda
from pixelide.runtime.places import asset

BOM = "\ufeff"


class Refused(Exception):
    pass


@contextmanager
def language_server(root, path=None):
    """`path` is the server's PATH, where it looks for the task's interpreter."""
    python = conda.installed("devtools") / "bin/python"
    command = [python, "-I", "-B", asset("extension/python/language_server")]
    environment = {**os.environ, "PATH": str(conda.installed("python") / "bin" if path is None else path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=root, env=environment, **pipes) as process:
        try:
            yield Client(process, root)
        finally:
            process.kill()


def edited(text, edits):
    """Apply edits as an editor does: in UTF-16 units, not counting a byte order mark."""
    mark, text = (BOM, text[1:]) if text.startswith(BOM) else ("", text)
    lines = [line.encode("utf-16-le") for line in re.split(r"(?<=\n)", text)]
    data = b"".join(lines)

    def offset(position):
        return sum(map(len, lines[: position["line"]])) + 2 * position["character"]

    for edit in sorted(edits, key=lambda edit: offset(edit["range"]["start"]))[::-1]:
        start, end = offset(edit["range"]["start"]), offset(edit["range"]["end"])
        data = data[:start] + edit["newText"].encode("utf-16-le") + data[end:]
    return mark + data.decode("utf-16-le")


class Client:
    def __init__(self, process, root):
        self.process, self.root = process, root
        self.buffers = {}
        self._numbers = count(1)
        self.request("initialize", processId=None, rootUri=root.as_uri(), capabilities={})
        self.notify("initialized")

    def send(self, *messages):
        for message in messages:
            body = json.dumps({"jsonrpc": "2.0", **message}).encode()
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self):
        headers = dict(line.strip().split(b": ") for line in iter(self.process.stdout.readline, b"\r\n"))
        return json.loads(self.process.stdout.read(int(headers[b"Content-Length"])))

    def notify(self, method, **params):
        self.send({"method": method, "params": params})

    def request(self, method, **params):
        number = next(self._numbers)
        self.send({"id": number, "method": method, "params": params})
        answer = self.receive()
        assert answer.get("id") == number, f"The server spoke unasked: {answer}"
        if "error" in answer:
            raise Refused(answer["error"]["message"])
        return answer["result"]

    def uri(self, name):
        return (self.root / name).as_uri()

    def name(self, uri):
        return os.path.relpath(Path(unquote(urlparse(uri).path)), self.root)

    def text(self, name):
        return self.buffers[name] if name in self.buffers else (self.root / name).read_bytes().decode()

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def type(self, name, text):
        """Give a file unsaved text."""
        document = {"uri": self.uri(name), "version": next(self._numbers)}
        if name in self.buffers:
            self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])
        else:
            self.notify(
                "textDocument/didOpen", textDocument={**document, "languageId": "python", "text": text}
            )
        self.buffers[name] = text

    def position(self, name, marked):
        """The place of | in the first occurrence of `marked`, or else its start."""
        text = self.text(name).removeprefix(BOM)
        before = text[: text.index(marked.replace("|", "")) + max(marked.find("|"), 0)].split("\n")
        return {"line": len(before) - 1, "character": len(before[-1].encode("utf-16-le")) // 2}

    def ask(self, method, name, marked=None, **params):
        if marked:
            params["position"] = self.position(name, marked)
        return self.request(f"textDocument/{method}", textDocument={"uri": self.uri(name)}, **params)

    def apply(self, change):
        """Save a WorkspaceEdit, and return the names of the files that it edited."""
        names = []
        for part in change["documentChanges"]:
            if part.get("kind") == "create":
                self.write({self.name(part["uri"]): ""})
                continue
            assert part["textDocument"]["version"] is None
            names.append(name := self.name(part["textDocument"]["uri"]))
            self.write({name: (text := edited(self.text(name), part["edits"]))})
            if name in self.buffers:
                self.type(name, text)
        return names

    def rename(self, name, marked, new_name):
        return self.apply(self.ask("rename", name, marked, newName=new_name))

    def extract(self, name, selected, kind, new_name):
        span = {"start": self.position(name, selected), "end": self.position(name, f"{selected}|")}
        return self.apply(
            self.request("pixelide/extract", uri=self.uri(name), range=span, kind=kind, name=new_name)
        )

    def move(self, name, marked, destination):
        place = {"uri": self.uri(name), "position": self.position(name, marked)}
        return self.apply(self.request("pixelide/move", **place, destination=self.uri(destination)))
