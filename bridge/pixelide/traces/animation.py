"""A trace as an animated GIF, with each step's actions written under its frame."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from pixelide.models.results import Pixels
from pixelide.traces.format import Json
from pixelide.traces.reader import Trace

_CAPTION_HEIGHT = 40
_STEP_MS, _PAUSE_MS = 900, 2500


def _captioned(frame: Pixels, caption: str) -> Image.Image:
    height, width, _ = frame.shape
    picture = Image.new("RGB", (width, height + _CAPTION_HEIGHT), "white")
    picture.paste(Image.fromarray(frame))
    one_line = caption[:200].replace("\n", " ")
    ImageDraw.Draw(picture).text((12, height + 9), one_line, "black", ImageFont.load_default(19))
    return picture


def _described(action: Json) -> str:
    return " ".join([str(action["type"]), *(repr(value) for name, value in action.items() if name != "type")])


def write_animation(trace: Trace, path: Path) -> None:
    episode = trace.episode
    shots = [(episode.first, episode.instruction)]
    shots += [
        (step.after, f"{step.number}.  {';  '.join(map(_described, step.actions))}") for step in trace.steps()
    ]
    if episode.grade:
        shots.append((shots[-1][0], f"Score: {episode.grade.score:g}"))
    first, *rest = (_captioned(trace.frame(seen), caption) for seen, caption in shots)
    durations = [_PAUSE_MS if index in (0, len(rest)) else _STEP_MS for index in range(len(shots))]
    first.save(path, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
