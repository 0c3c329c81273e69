"""What a shell episode is started with, and what its commands print."""

from pathlib import Path

from pydantic import BaseModel

from pixelide.models.options import Options
from pixelide.models.state import Mark


class Start(BaseModel, frozen=True):
    task: str
    options: Options
    seed: int


class Shown(BaseModel, frozen=True):
    """An observation with its pictures in files. It holds nothing that is only the researcher's."""

    instruction: str
    text: str
    error: str
    running: list[str]
    images: list[Path]
    screenshot: Path | None
    marks: tuple[Mark, ...] | None
    marked: Path | None
    done: bool

    def lines(self) -> list[str]:
        lines = [self.text.removesuffix("\n"), self.error and f"error: {self.error}"]
        lines += [f"running: {command}" for command in self.running]
        lines += [f"[{mark.id}] {mark.role} {mark.name}" for mark in self.marks or ()]
        pictures = [*(("image", path) for path in self.images), ("screenshot", self.screenshot)]
        lines += [f"{kind}: {path}" for kind, path in (*pictures, ("marked", self.marked)) if path]
        lines.append("The episode has ended. Run `pixelide stop`." if self.done else "")
        return [line for line in lines if line]


class Ended(BaseModel, frozen=True):
    score: float
    trace: Path

    def lines(self) -> list[str]:
        return [f"score: {self.score:g}", f"trace: {self.trace}"]
