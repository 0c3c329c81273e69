"""The Gymnasium environment, on a server."""

from dataclasses import replace
from typing import Any

import gymnasium

from pixelide.env.gym import Env
from pixelide.serve.link import Address
from pixelide.serve.remote import RemoteEnv
from pixelide.tasks.catalog import TaskName


class ConnectedEnv(Env):
    def __init__(self, core: RemoteEnv, arguments: dict[str, Any]) -> None:
        spec = gymnasium.spec("pixelide/Task-v0")
        self.spec = replace(spec, entry_point="pixelide:connect", kwargs=arguments)
        self.render_mode = arguments["render_mode"]
        self._adopt(core)
        try:
            self._run(core.open())
        except BaseException:
            self.close()
            raise
        self._has_generator = core.has_generator


def connect(
    url: str | Address,
    task: TaskName,
    *,
    token: str | None = None,
    render_mode: str | None = None,
    **options: Any,
) -> Env:
    """An `Env` that runs in `pixelide serve`. It takes the same options, and `trace` is a folder here."""
    # Trainers log an environment's spec, and an Address does not show its token.
    address = url if isinstance(url, Address) else Address(url, token)
    arguments = {"url": address, "task": task, "render_mode": render_mode, **options}
    return ConnectedEnv(RemoteEnv(address.dial, task, **options), arguments)
