"""`pixelide export`."""

import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from pixelide.cli import common
from pixelide.cli.printing import tell

_TELL_EVERY = 10
_INCLUDES = "test-sets, reference, rejected, skipped, superseded, ungraded or unknown"


def export(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A trace, or a folder with traces below it.")],
    format: Annotated[str, typer.Option(help="atif, trl, grounding or gif.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    min_score: Annotated[float | None, typer.Option(help="Only episodes that scored this or more.")] = None,
    max_score: Annotated[float | None, typer.Option(help="Only episodes that scored this or less.")] = None,
    accepted: Annotated[bool, typer.Option("--accepted", help="Only those accepted in review.")] = False,
    include: Annotated[
        list[str] | None, typer.Option(help=f"What trl and grounding would leave out: {_INCLUDES}.")
    ] = None,
    dialect: Annotated[
        str | None, typer.Option(help="For trl: tools, json, xdotool, pyautogui, ui-tars or qwen-vl.")
    ] = None,
    coordinates: Annotated[
        str | None, typer.Option(help="For trl and grounding: pixels, 0-1, 0-1000 or qwen2.5.")
    ] = None,
    marks: Annotated[
        bool | None, typer.Option(help="For trl: draw marks. For grounding: --no-marks keeps only clicks.")
    ] = None,
    keep_images: Annotated[int | None, typer.Option(help="For trl: as the agent's setting.")] = None,
    prune_every: Annotated[int | None, typer.Option(help="For trl: as the agent's setting.")] = None,
    as_json: common.Json = False,
) -> None:
    """Write traces as ATIF, a data set for TRL, grounding pairs or GIFs."""
    from pixelide.export import exporting
    from pixelide.export.choosing import Filters
    from pixelide.prompting.retelling import Manner

    kinds = [kind.strip().lower() for each in include or () for kind in each.split(",")]
    words: list[Any] = [word and word.lower() for word in (dialect, coordinates)]
    manner = Manner(words[0], words[1], keep_images, prune_every, marks)
    told = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal told
        if time.monotonic() - told > _TELL_EVERY:
            told = time.monotonic()
            tell(f"{done:,} of {total:,} traces")

    # As for Ctrl-C, what is half written is removed.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        result = exporting.export(
            path, format, out, Filters(min_score, max_score, accepted, kinds), manner, progress
        )
    finally:
        signal.signal(signal.SIGTERM, before)
    common.report(result, result.lines(), as_json=as_json)


COMMANDS: tuple[Callable[..., None], ...] = (export,)
