"""What the workbench must refuse, given an environment's switches."""

from collections.abc import Iterable

from pixelide.models.actions import Action
from pixelide.models.options import Options


def _commands_of(actions: Iterable[str]) -> list[str]:
    kinds = (Action.registry[name] for name in actions)
    return [pattern for kind in kinds for pattern in kind.palette_commands]


def switched_off(options: Options) -> list[str]:
    """For everyone."""
    return [
        pattern
        for feature in options.features_off.values()
        for pattern in (*feature.providers, *feature.commands, *_commands_of(feature.actions))
    ]


def forbidden_to_palette(options: Options) -> list[str]:
    """For the run_command action, which must be no way around another action's switch."""
    return [*switched_off(options), *_commands_of(Action.registry.keys() - options.actions)]
