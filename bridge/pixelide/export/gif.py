"""An animation for each episode."""

from pixelide.export.report import Reason
from pixelide.export.writer import Entry, Writer
from pixelide.traces.animation import write_animation


class Gif(Writer):
    def add(self, entry: Entry) -> None:
        if entry.trace.episode.first.frame is None:
            entry.leave_out(Reason("played in text mode, which has no screen"), None)
            return
        write_animation(entry.trace, self.folder / f"{entry.name}.gif")
        entry.records += 1
