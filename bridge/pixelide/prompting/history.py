"""What a model is shown of its episode so far, kept within bounds."""

import json
from dataclasses import dataclass, field
from typing import Any

from pixelide.models.agents import AgentSettings
from pixelide.prompting.parts import Picture, Result

Message = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """One thing that a reply asks for: `actions` in the model's coordinates, or else its `mistake`."""

    actions: list[dict[str, Any]] = field(default_factory=list)
    mistake: str = ""
    source: Message = field(default_factory=dict)
    """The reply's own words for it, such as a tool call with its id. Empty if it came as plain text."""

    @property
    def types(self) -> list[object]:
        return [action.get("type") for action in self.actions]


@dataclass
class Exchange:
    """A reply and what came of it. The first has no reply, and its one result holds the task's images."""

    said: list[Message] = field(default_factory=list)
    """The reply, in the form in which it is sent back."""
    calls: list[Call] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    screen: Picture | None = None
    running: str = ""
    """The note on commands that were still running."""
    pruned: bool = False
    """It had pictures, and they are gone."""

    @property
    def pictures(self) -> int:
        return bool(self.screen) + sum(len(result.pictures) for result in self.results)

    @property
    def characters(self) -> int:
        told = sum(len(result.text) + len(result.error) for result in self.results)
        return len(json.dumps(self.said, ensure_ascii=False)) + told + len(self.running)


class History:
    """Any change to an old message voids the provider's cache from there on, so changes come in batches."""

    def __init__(self, settings: AgentSettings) -> None:
        self._settings = settings
        self.opening = Exchange()
        self.exchanges: list[Exchange] = []
        self.dropped = 0
        """How many exchanges after the opening are left out."""

    def trim(self) -> None:
        self._drop_old_exchanges()
        self._prune_pictures()

    def _drop_old_exchanges(self) -> None:
        sizes, limit = [each.characters for each in self.exchanges], self._settings.context_characters
        if (total := sum(sizes)) > limit:
            for size in sizes[:-1]:
                if total <= limit // 2:
                    break
                total -= size
                self.dropped += 1
                del self.exchanges[0]

    def _prune_pictures(self) -> None:
        """The task's own images always stay, and so do the latest exchange's."""
        count = bool(self.opening.screen) + sum(each.pictures for each in self.exchanges)
        keep = self._settings.keep_images
        if count < keep + self._settings.prune_every or not self.exchanges:
            return
        if self.opening.screen:
            self.opening.screen, self.opening.pruned, count = None, True, count - 1
        for each in self.exchanges[:-1]:
            if count <= keep:
                break
            count -= each.pictures
            each.pruned = each.pruned or each.pictures > 0
            each.screen = None
            for result in each.results:
                result.pictures = []
