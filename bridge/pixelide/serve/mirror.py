"""Keeping a copy of an environment's traces on the client's disk, call by call."""

import json
import shutil
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from pixelide.models.errors import TraceError
from pixelide.models.results import Picture
from pixelide.runtime.places import write_whole
from pixelide.traces.format import EPISODE_FILE, FRAMES_FOLDER, STEPS_FILE
from pixelide.traces.frames import FrameWriter, read_frame

# No separator and no leading dot, so that a server cannot name a place outside the folder.
_Name = Annotated[str, Field(pattern=r"^\w[\w.-]{0,200}$")]


class Shipment(BaseModel, frozen=True):
    """What is new in one trace: frames, the end of steps.jsonl, and other files whole."""

    name: _Name
    frames: list[Picture]
    steps: bytes
    files: dict[_Name, bytes]


class Outbox:
    """The server's side. Traces are written in `folder`, and only the latest stays there."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._latest: Path | None = None
        self._frames: set[str] = set()
        self._steps = 0
        self._files: dict[str, bytes] = {}

    def collect(self) -> list[Shipment]:
        shipments = [self._news(self._latest)] if self._latest else []
        for trace in sorted(set(self.folder.glob("*/")) - {self._latest}):
            if self._latest:
                shutil.rmtree(self._latest)
            self._latest, self._frames, self._steps, self._files = trace, set(), 0, {}
            shipments.append(self._news(trace))
        return [each for each in shipments if each.frames or each.steps or each.files]

    def _news(self, trace: Path) -> Shipment:
        # Twice, since a listing can miss a frame that becomes a PNG meanwhile.
        names = {path.stem for _ in range(2) for path in (trace / FRAMES_FOLDER).glob("[!.]*")}
        frames = [read_frame(trace / FRAMES_FOLDER, name) for name in names - self._frames]
        with (trace / STEPS_FILE).open("rb") as lines:
            lines.seek(self._steps)
            steps = lines.read()
        others = [path for path in trace.glob("[!.]*") if path.is_file() and path.name != STEPS_FILE]
        files = {path.name: path.read_bytes() for path in others}
        changed = {name: content for name, content in files.items() if content != self._files.get(name)}
        self._frames |= names
        self._steps += len(steps)
        self._files = files
        return Shipment(name=trace.name, frames=frames, steps=steps, files=changed)


class Inbox:
    """The client's side."""

    def __init__(self, parent: Path) -> None:
        self.parent = parent.absolute()
        self._open: tuple[Path, FrameWriter] | None = None

    def store(self, shipment: Shipment) -> None:
        """The header goes last, so that a trace which has its grade is whole."""
        trace = self.parent / shipment.name
        try:
            if self._open is None or self._open[0] != trace:
                self.close()
                trace.mkdir(parents=True)
                self._open = trace, FrameWriter(trace / FRAMES_FOLDER)
            for frame in shipment.frames:
                self._open[1].save(frame)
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

    def close(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None
