"""A file's conditions and the flags, made into the settings that episodes are played with."""

import re
from dataclasses import dataclass
from typing import Self

from pixelide.agents import agent_for, uses_model
from pixelide.experiments.file import Outline, Table
from pixelide.experiments.plan import Condition
from pixelide.models.agents import AgentSettings
from pixelide.models.errors import UsageError, quoted, unknown
from pixelide.models.options import Options
from pixelide.models.sizes import parse_size
from pixelide.traces.format import Json

_OPTIONS = [name for name in Options.model_fields if name != "trace"]
_KEYS = [*AgentSettings.model_fields, *_OPTIONS]
_ADDED_UP = ("tools", "features")
_MERGED = ("request", "extra", "settings")
_NO_BEARING_ON_RESULTS = {"api_key_env", "timeout", "retries", "price", "trace"}


@dataclass(frozen=True)
class Setup:
    """A condition, checked."""

    name: str
    settings: AgentSettings
    options: Options

    @classmethod
    def of(cls, stored: Condition) -> Self:
        """Settings that were added since it was stored get their defaults."""
        return cls(stored.name, AgentSettings.checked(stored.agent), Options.checked(stored.options))

    @property
    def stored(self) -> Condition:
        agent = self.settings.model_dump(
            mode="json", include=None if uses_model(self.settings) else {"agent"}
        )
        options = self.options.model_dump(mode="json", exclude={"trace"})
        return Condition(name=self.name, agent=agent, options=options)

    @property
    def essence(self) -> Json:
        """All that can change a result."""
        return {
            **self.settings.model_dump(mode="json", exclude=_NO_BEARING_ON_RESULTS),
            **self.options.model_dump(mode="json", exclude=_NO_BEARING_ON_RESULTS),
        }


def resolve(outline: Outline, flags: Table) -> tuple[list[Setup], list[str]]:
    """The conditions, and notes on flags that reach only some of them.

    Flags override the file's defaults and never a condition's own values, which are what sets it apart.
    """
    tables = outline.conditions or [{}]
    _require_known(outline.defaults, [*_KEYS, *Outline.model_fields])
    _require_known(flags, _KEYS)
    setups = [_setup(outline.defaults, flags, own, number) for number, own in enumerate(tables, 1)]
    notes = []
    for key in (key for key in flags if key not in _ADDED_UP + _MERGED):
        fixed = [setup.name for setup, own in zip(setups, tables, strict=True) if key in own]
        if len(fixed) == len(setups):
            raise UsageError(
                f"Every condition sets its own {key}, so that flag would do nothing. "
                "Leave it out, or pick conditions with --condition."
            )
        if fixed:
            notes.append(f"The file sets {key} for {', '.join(fixed)}, so the flag does not apply there.")
    if "model" in flags and not any(uses_model(setup.settings) for setup in setups):
        raise UsageError(f"The {setups[0].settings.agent} agent uses no model. Leave out --agent or --model.")
    _require_distinct(setups)
    return setups, notes


def _require_known(table: Table, keys: list[str]) -> None:
    for key in table:
        if key not in keys:
            raise UsageError(f"{unknown('setting', key, keys)} docs/experiments.md lists them.")


def _layered(*layers: Table) -> Table:
    table: Table = {}
    for key, value in (item for layer in layers for item in layer.items()):
        if key in _ADDED_UP:
            if not isinstance(value, list):
                raise UsageError(f'{key} takes a list, as in ["-rename"], and not {quoted(value)}.')
            value = [*table.get(key, ()), *value]
        elif key in _MERGED and isinstance(value, dict) and isinstance(table.get(key), dict):
            value = table[key] | value
        elif key in ("size", "screenshot_size") and isinstance(value, str):
            value = parse_size(value)
        table[key] = value
    return table


def _setup(defaults: Table, flags: Table, own: Table, number: int) -> Setup:
    try:
        _require_known(own, [*_KEYS, "name"])
        table = _layered(defaults, flags, own)
        if "agent" not in table:
            if not table.get("model"):
                raise UsageError("Nobody is named to play. Give --model or --agent.")
            table["agent"] = agent_for(str(table["model"]))
        options = Options.checked({key: table[key] for key in _OPTIONS if key in table})
        settings = AgentSettings.checked(
            {key: table[key] for key in AgentSettings.model_fields if key in table}
        )
        if not uses_model(settings):
            settings = AgentSettings(agent=settings.agent)
        name = own.get("name", f"{settings.model or settings.agent}-{options.mode}")
        if not (isinstance(name, str) and re.fullmatch(r"\S(.{0,198}\S)?", name) and name.isprintable()):
            raise UsageError(f"{quoted(name)} is no name. Give up to 200 characters on one line.")
    except UsageError as error:
        if not own:
            raise
        raise UsageError(f"Condition {quoted(own.get('name', number))}: {error}") from None
    return Setup(name, settings, options)


def _require_distinct(setups: list[Setup]) -> None:
    names: set[str] = set()
    seen: list[tuple[str, object]] = []
    for setup in setups:
        options = setup.options
        # Different switches can leave the same actions on.
        effect = {**setup.essence, "tools": options.actions, "features": set(options.features)}
        if twin := next((name for name, other in seen if other == effect), None):
            raise UsageError(
                f"The conditions {twin!r} and {setup.name!r} come out the same. "
                "Leave out the flag that makes them so, or remove one and raise `repeats`."
            )
        if setup.name in names:
            raise UsageError(f"Two conditions are called {setup.name!r}. Give each its own `name`.")
        names.add(setup.name)
        seen.append((setup.name, effect))
