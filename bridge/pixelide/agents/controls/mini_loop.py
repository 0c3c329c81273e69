"""mini-swe-agent's stock agent, model and environment, with their calls and commands handed to `exchange`."""

import os
import shlex
import tempfile
from collections.abc import Callable
from functools import cache
from typing import Any
from unittest.mock import patch

from pixelide.calling.litellm import quiet_litellm
from pixelide.models.agents import AgentSettings
from pixelide.prompting.history import Message

quiet_litellm()
# On import it loads the user's global .env into this process, and takes limits from MSWEA_ variables.
with tempfile.TemporaryDirectory() as _empty, patch.dict(os.environ):
    for _name in [name for name in os.environ if name.startswith("MSWEA_")]:
        del os.environ[_name]
    os.environ.update(MSWEA_GLOBAL_CONFIG_DIR=_empty, MSWEA_SILENT_STARTUP="1")
    from litellm.types.utils import ModelResponse
    from minisweagent import package_dir
    from minisweagent.agents.default import DefaultAgent
    from minisweagent.config import get_config_from_spec
    from minisweagent.environments.local import LocalEnvironment
    from minisweagent.models.litellm_model import LitellmModel
    from minisweagent.models.utils.actions_toolcall import BASH_TOOL

Exchange = Callable[[Message], Message]

_SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
_CACHED_BY_REQUEST = ("anthropic", "sonnet", "opus", "claude")


@cache
def stock(section: str) -> Any:
    return get_config_from_spec(package_dir / "config/mini.yaml")[section]


class _Overflow(Exception):
    pass


class _Model(LitellmModel):
    abort_exceptions = [BaseException]  # type: ignore[list-item]  # noqa: RUF012  # Retries are the caller's.

    def __init__(self, exchange: Exchange, settings: AgentSettings, images: list[str]) -> None:
        name = settings.model or ""
        super().__init__(
            **stock("model"),
            model_name=name,
            litellm_model_registry=None,
            set_cache_control="default_end" if any(w in name.lower() for w in _CACHED_BY_REQUEST) else None,
        )
        self._exchange, self._images, self._max_tokens = exchange, images, settings.max_tokens
        self._mistake = ""

    def format_message(self, **message: Any) -> Message:
        # Its own way, by tags in the text, would let a command's output name an address to fetch.
        if message["role"] == "user" and self._images:
            images = [{"type": "image_url", "image_url": {"url": url}} for url in self._images]
            message["content"] = [{"type": "text", "text": message["content"]}, *images]
        return message

    def query(self, messages: list[Message], **more: Any) -> Message:
        last = messages[-1]
        self._mistake = last["content"] if last.get("extra", {}).get("interrupt_type") else ""
        return super().query(messages, **more)

    def _query(self, messages: list[Message], **_: Any) -> ModelResponse:
        request = {"messages": messages, "tools": [BASH_TOOL], "max_tokens": self._max_tokens}
        answer = self._exchange({"kind": "ask", "request": request, "mistake": self._mistake})
        if answer.get("overflow"):
            raise _Overflow
        return ModelResponse(**answer["response"])

    def _calculate_cost(self, response: object) -> dict[str, float]:
        return {"cost": 0}  # The caller prices every agent's tokens alike.


class _Environment(LocalEnvironment):
    """Gives out the results of a step that has been played. Only its test for a submission is inherited."""

    def __init__(self) -> None:
        super().__init__()
        self.results: list[Message] = []

    def execute(self, action: Message, cwd: str = "", *, timeout: int | None = None) -> Message:
        told = self.results.pop(0)
        output = {"output": told["output"], "returncode": told["exit_code"], "exception_info": told["error"]}
        self._check_finished(output)
        return output

    def get_template_vars(self, **more: Any) -> Message:
        return {"system": "Linux", "release": "", "version": "", "machine": "", **more}


class _Agent(DefaultAgent):
    env: _Environment

    def __init__(self, exchange: Exchange, model: _Model) -> None:
        config = {**stock("agent"), "system_template": "{{ system_prompt }}", "cost_limit": 0}
        super().__init__(model, _Environment(), **config)
        self._exchange = exchange
        self.last_words = ""

    def execute_actions(self, message: Message) -> list[Message]:
        self.last_words = message.get("content") or ""
        items = [self._item(action["command"]) for action in message["extra"]["actions"]]
        self.env.results = self._exchange({"kind": "do", "items": items})["results"]
        return super().execute_actions(message)

    def _item(self, command: object) -> Message:
        if not isinstance(command, str):
            return {"type": "bash", "command": command}  # To be refused.
        if command.strip() == _SUBMIT:  # Its result is known, so submitting takes one step and not two.
            return {"type": "finish", "answer": self.last_words}
        # Its prompt promises a new shell for each command, and ours lasts.
        variables = [f"{name}={value}" for name, value in stock("environment")["env"].items()]
        return {"type": "bash", "command": shlex.join([*variables, "bash", "-c", "--", command])}

    def save(self, path: object, *_: Message) -> Message:
        return {}  # The trace is the record, and this would copy the whole history at each step.


def run(
    exchange: Exchange, settings: AgentSettings, system_prompt: str, instruction: str, images: list[str]
) -> Message:
    """Returns the loop's last message."""
    agent = _Agent(exchange, _Model(exchange, settings, images))
    try:
        ended = agent.run(instruction, system_prompt=system_prompt)
    except _Overflow:
        return {"kind": "end", "overflow": True}
    submitted = ended["exit_status"] == "Submitted"
    return {"kind": "end", "answer": (ended["submission"].strip() or agent.last_words) if submitted else None}
