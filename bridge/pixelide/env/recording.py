"""An episode's outcomes, turned into its trace."""

from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from pixelide.env.turn import as_json
from pixelide.models.actions import Action
from pixelide.models.messages import VERSION
from pixelide.models.options import Options
from pixelide.models.results import Outcome
from pixelide.models.state import Element
from pixelide.runtime import extension
from pixelide.runtime.pins import pins
from pixelide.tasks.task import Task
from pixelide.traces.format import Header, Json, Seen, Step
from pixelide.traces.writer import TraceWriter


class Recording(TraceWriter):
    _seen: Seen

    def __init__(self, parent: Path, task: Task) -> None:
        super().__init__(parent, task.id)
        self._task = task

    def start(self, outcome: Outcome, options: Options, seed: int | None, labels: Json, browser: str) -> None:
        task, environments = self._task, pins().environments
        toolchain = task.spec.toolchain
        self._seen = self.store(outcome.obs, outcome.info)
        versions = {
            "pixelide": version("pixelide"),
            "protocol": str(VERSION),
            "extension": extension.built().name.removeprefix("extension-"),
            "code-server": environments["ide"].pins["code-server"],
            "browser": browser,
            toolchain: environments[toolchain].pins[toolchain],
        }
        self.begin(
            Header(
                task=task.id,
                task_hash=task.hash,
                instruction=task.spec.instruction,
                seed=seed,
                options=options.model_dump(mode="json"),
                versions=versions,
                labels=labels,
                started=datetime.now(UTC),
                first=self._seen,
            )
        )

    def step(
        self,
        timing: tuple[int, datetime, float],
        turn: object,
        actions: list[Action],
        hit: Element | None,
        annotations: Json,
        outcome: Outcome,
    ) -> None:
        number, began, seconds = timing
        before, self._seen = self._seen, self.store(outcome.obs, outcome.info)
        self.append(
            Step(
                number=number,
                time=began,
                seconds=round(seconds, 4),
                before=before,
                given=as_json(turn),
                actions=[
                    {"type": a.type, **a.model_dump(mode="json", exclude_defaults=True)} for a in actions
                ],
                hit=hit.model_dump(mode="json") if hit else None,
                events=[event.model_dump() for event in outcome.info.events],
                annotations=annotations,
                after=self._seen,
            )
        )
