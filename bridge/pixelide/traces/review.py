"""A reviewer's verdict on a trace. It has a file of its own, so giving one never rewrites the episode."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from pixelide.models.errors import TraceError
from pixelide.runtime.places import write_whole
from pixelide.traces.format import REVIEW_FILE

Verdict = Literal["accepted", "rejected"]


class _Review(BaseModel):
    format: Literal[1] = 1
    verdict: Verdict | None


def read_review(folder: Path) -> Verdict | None:
    try:
        return _Review.model_validate_json((folder / REVIEW_FILE).read_text("utf-8-sig")).verdict
    except FileNotFoundError:
        return None
    except ValueError:
        raise TraceError(f"{folder / REVIEW_FILE} is damaged. Delete it, and review again.") from None


def write_review(folder: Path, verdict: Verdict | None) -> None:
    write_whole(folder / REVIEW_FILE, _Review(verdict=verdict).model_dump_json().encode())
