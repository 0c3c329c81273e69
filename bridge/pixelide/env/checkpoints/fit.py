"""Whether a checkpoint belongs to an environment."""

from hashlib import sha256

from pydantic import JsonValue

from pixelide.models.checkpoints import Checkpoint, CheckpointError
from pixelide.models.errors import quoted
from pixelide.models.options import Options
from pixelide.runtime.pins import environment
from pixelide.tasks.task import Task

# The others change what the agent is shown or allowed, and not the state that it is in.
_BINDING = {"mode", "tools", "features", "size", "settings"}


def binding_options(options: Options) -> dict[str, JsonValue]:
    values = options.model_dump(mode="json", include=_BINDING)
    values |= {"features": sorted(options.features), "settings": options.settings or {}}
    return values


def ide_version() -> str:
    return environment("ide").pins["code-server"]


def variant_of(task: Task) -> str | None:
    """What a seed has made of a template, which the task's hash leaves out."""
    if task.variant is None:
        return None
    files = [
        [(name, entry.digest) for name, entry in sorted(part.items())]
        for part in (task.workspace, task.hidden)
    ]
    return sha256(ascii([task.spec.model_dump_json(exclude_defaults=True), files]).encode()).hexdigest()


def require_fit(point: Checkpoint, task: Task, options: Options) -> None:
    """`task` is the instance that would be played."""
    origin = point.origin
    if origin.task_hash != task.hash:
        raise CheckpointError(
            f"The checkpoint is of {origin.task}, and {task.id} is another task, or has been edited since. "
            "Restore it in an environment of its own task."
        )
    if origin.variant != variant_of(task):
        raise CheckpointError(
            f"The checkpoint is of {origin.task} with seed {origin.seed}, and this environment plays another "
            "variant of it. Restore it in a new environment of that task, or after a reset with that seed."
        )
    for name, value in binding_options(options).items():
        if (needed := origin.options.get(name)) != value:
            raise CheckpointError(
                f"The checkpoint was taken with {name}={quoted(needed)}, and this environment has "
                f"{name}={quoted(value)}. Give the same."
            )
    if options.max_steps and point.step >= options.max_steps:
        raise CheckpointError(
            f"The checkpoint is after step {point.step}, so max_steps={options.max_steps} leaves no step. "
            "Allow more."
        )
    if options.has_desk and (version := point.desktop and point.desktop.version) != ide_version():
        raise CheckpointError(
            f"The checkpoint is of code-server {version}, and this is {ide_version()}. "
            "Restore it with the release of pixelide that took it."
        )
