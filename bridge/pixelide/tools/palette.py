"""Listing and running the command palette's commands."""

from fnmatch import fnmatchcase

from pixelide.ide.features import forbidden_to_palette
from pixelide.models.actions import ListPalette, RunPalette
from pixelide.models.errors import ActionError, quoted
from pixelide.models.messages import Forbid, ListCommands, RunCommand
from pixelide.tools.context import StepContext, perform

_MAX_LISTED = 100


def _matches(command: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(command, pattern) for pattern in patterns)


@perform.register
async def _list(action: ListPalette, step: StepContext) -> None:
    forbidden, words = forbidden_to_palette(step.options), action.query.lower().split()
    lines = sorted(
        f"{command.title} ({command.id}){f' {command.keybinding}' if command.keybinding else ''}"
        for command in await step.ide.host(ListCommands())
        if all(word in f"{command.title} {command.id}".lower() for word in words)
        and not _matches(command.id, forbidden)
    )
    if len(lines) > _MAX_LISTED:
        lines[_MAX_LISTED:] = [f"[{len(lines) - _MAX_LISTED} more not shown. Narrow the query.]"]
    step.say("\n".join(lines) or "No command matches. Try fewer words.")


@perform.register
async def _run(action: RunPalette, step: StepContext) -> None:
    ide, forbidden = step.ide, forbidden_to_palette(step.options)
    titled = {command.title.lower(): command.id for command in await ide.host(ListCommands())}
    command = titled.get(action.command.lower(), action.command)
    refused = [command] if _matches(command, forbidden) else []
    if not refused:
        # One command can run others, so the workbench checks each until it rests.
        await ide.probe(Forbid(patterns=forbidden))
        try:
            await step.settler.run_command(RunCommand(command=command, arguments=action.arguments))
        finally:
            refused = await ide.probe(Forbid(patterns=[]))
    if refused:
        raise ActionError(f"The command {quoted(refused[0])} is switched off. Do the work another way.")
    step.say(f"Ran {command}.")
