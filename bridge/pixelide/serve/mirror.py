"""Keeping a copy of an environment's traces on the client's disk, call by call."""

import json
import shutil
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from pixelide.models.errors import TraceError
from pixelide.models.png import Pixels
from pixelide.runtime.places import write_whole
from pixelide.traces.format import EPISODE_FILE, FRAMES_FOLDER, STEPS_FILE
from pixelide.traces.frames import frame_file, read_frame

# No separator and no leading dot, so that a server cannot name a place outside the folder.
_Name = Annotated[str, Field(pattern=r"^\w[\w.-]{0,200}$")]
FrameName = Annotated[str, Field(pattern=r"^[0-9a-f]{1,64}$")]


class Shipment(BaseModel, frozen=True):
    """What is new in one trace: PNG files, the end of steps.jsonl, and other files whole."""

    name: _Name
    frames: dict[FrameName, bytes]
    steps: bytes
    files: dict[_Name, bytes]


class Outbox:
    """The server's side. Traces are written in `folder`. Only the latest stays, less its frames."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._latest: Path | None = None
        self._steps = 0
        self._files: dict[str, bytes] = {}

    def collect(self) -> list[Shipment]:
        shipments = [self._news(self._latest)] if self._latest else []
        for trace in sorted(set(self.folder.glob("*/")) - {self._latest}):
            if self._latest:
                shutil.rmtree(self._latest)
            self._latest, self._steps, self._files = trace, 0, {}
            shipments.append(self._news(trace))
        return [each for each in shipments if each.frames or each.steps or each.files]

    def _news(self, trace: Path) -> Shipment:
        frames = {}
        for path in (trace / FRAMES_FOLDER).glob("*.png"):
            frames[path.stem] = path.read_bytes()
            path.unlink()
        with (trace / STEPS_FILE).open("rb") as lines:
            lines.seek(self._steps)
            steps = lines.read()
        others = [path for path in trace.glob("[!.]*") if path.is_file() and path.name != STEPS_FILE]
        files = {path.name: path.read_bytes() for path in others}
        changed = {name: content for name, content in files.items() if content != self._files.get(name)}
        self._steps += len(steps)
        self._files = files
        return Shipment(name=trace.name, frames=frames, steps=steps, files=changed)


class Inbox:
    """The client's side."""

    def __init__(self, parent: Path) -> None:
        self.parent = parent.absolute()
        self._latest: Path | None = None

    def store(self, shipment: Shipment) -> None:
        """The header goes last, so that a trace which has its grade is whole."""
        trace = self.parent / shipment.name
        try:
            if self._latest != trace:
                trace.mkdir(parents=True)
                (trace / FRAMES_FOLDER).mkdir()
                self._latest = trace
            for name, png in shipment.frames.items():
                write_whole(frame_file(trace / FRAMES_FOLDER, name), png)
            with (trace / STEPS_FILE).open("ab") as steps:
                steps.write(shipment.steps)
            for name in shipment.files.keys() - {EPISODE_FILE}:
                write_whole(trace / name, shipment.files[name])
            if EPISODE_FILE in shipment.files:
                header = json.loads(shipment.files[EPISODE_FILE])
                header["options"]["trace"] = str(self.parent)
                write_whole(trace / EPISODE_FILE, json.dumps(header, indent=2).encode() + b"\n")
        except OSError as error:
            raise TraceError(
                f"Cannot write the trace {trace}: {error.strerror}. Check that folder's disk."
            ) from None

    def frame(self, name: str) -> Pixels:
        """One of the latest trace's."""
        try:
            return read_frame((self._latest or self.parent) / FRAMES_FOLDER, name)
        except OSError as error:
            raise TraceError(f"The frame {name} of {self._latest} is missing or damaged.") from error
