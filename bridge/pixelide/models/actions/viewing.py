"""Previews and other ways to see."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pixelide.models.actions.base import AssistedAction, IdeAction, WorkPath


class Preview(IdeAction, frozen=True):
    """Open a file's live preview beside it, and return the rendered picture.

    HTML: the whole page, up to 4320 pixels high, and its console errors. Python: runs the script, and
    returns up to 8 matplotlib figures and any traceback. Markdown: the part that the preview pane shows.
    """

    palette_commands = ("pixelide.preview*", "markdown.show*Preview*", "markdown.preview.*")

    type: Literal["preview"] = "preview"
    path: WorkPath
    width: int = Field(default=1280, ge=200, le=2560, description="HTML: the viewport's width.")
    height: int = Field(default=720, ge=200, le=2160, description="HTML: the viewport's height.")
    wait: float = Field(
        default=2, ge=0, le=30, description="HTML: wait for timers due within this many seconds of loading."
    )
    timeout: float = Field(
        default=30, ge=1, le=300, description="Seconds after which to give up on the page or script."
    )

    def seconds(self) -> float:
        return self.timeout + 30


class ReferenceImage(IdeAction, frozen=True):
    """Open the task's reference image beside the code, and return it."""

    palette_commands = ("pixelide.referenceImage",)

    type: Literal["reference_image"] = "reference_image"


class Zoom(AssistedAction, frozen=True):
    """Return a part of the screen, enlarged up to 8 times. Coordinates of later actions do not change."""

    type: Literal["zoom"] = "zoom"
    region: list[Annotated[int, Field(ge=0, le=100_000)]] = Field(
        min_length=4, max_length=4, description="[left, top, right, bottom] in screenshot pixels."
    )

    @model_validator(mode="after")
    def _has_an_area(self) -> Self:
        left, top, right, bottom = self.region
        if left >= right or top >= bottom:
            raise ValueError("region is [left, top, right, bottom], with left < right and top < bottom")
        return self


class DescribeEditor(AssistedAction, frozen=True):
    """Return the active file, cursor, selection, visible lines, tabs, focus, problem counts and terminal."""

    type: Literal["editor_state"] = "editor_state"


class Dom(AssistedAction, frozen=True):
    """Return the IDE's visible DOM as an outline of roles, labels and text, up to 12,000 characters."""

    type: Literal["dom"] = "dom"
    selector: str | None = Field(
        default=None,
        min_length=1,
        max_length=1000,
        description="A CSS selector, such as '.part.sidebar', to return only what it matches.",
    )
