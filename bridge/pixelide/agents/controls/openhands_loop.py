"""OpenHands' default agent, with its model calls and tools handed to the parent process.

A script for OpenHands' own environment, which has no pixelide. control.py describes the messages.
"""

# mypy: disable-error-code="import-not-found,misc"
# ruff: noqa: E402
import json
import os
import shutil
import sys
import tempfile
from collections import deque
from types import SimpleNamespace
from typing import Any, NoReturn

Message = dict[str, Any]

# Settings, skills, plugins and SOUL.md are looked for in the home and the working folder. This one is empty.
_HOME = tempfile.tempdir = sys.argv[1]
os.chdir(_HOME)
os.environ.update(HOME=_HOME, LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_MODE="PRODUCTION")
os.environ.update(OPENHANDS_SUPPRESS_BANNER="1", LOG_LEVEL="ERROR", ALLOW_SHORT_CONTEXT_WINDOWS="true")
_PARENT = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)

from litellm.exceptions import ContextWindowExceededError
from litellm.types.utils import ModelResponse
from openhands import sdk
from openhands.sdk.conversation.impl.local_conversation import LocalConversation
from openhands.sdk.event import ActionEvent, AgentErrorEvent, MessageEvent
from openhands.sdk.tool import ToolExecutor, register_tool
from openhands.sdk.tool.builtins.finish import FinishAction
from openhands.tools import file_editor, terminal
from openhands.tools.preset.default import get_default_agent
from openhands.tools.terminal.metadata import CmdOutputMetadata

_NEVER = (
    "subprocess.Popen",
    "os.system",
    "os.exec",
    "os.posix_spawn",
    "socket.connect",
    "socket.getaddrinfo",
)
_NO_INPUT = "No command is running, and commands take no input here. Give a whole command."
_NO_UNDO = "There is no edit of this file that can be undone. Use str_replace or create."


def _leave() -> NoReturn:
    shutil.rmtree(_HOME, ignore_errors=True)
    os._exit(0)


def _read() -> Message:
    if not (line := sys.stdin.buffer.readline()).endswith(b"\n"):
        _leave()
    message: Message = json.loads(line)
    return message


def _exchange(message: Message) -> Message:
    try:
        _PARENT.write(json.dumps(message).encode() + b"\n")
        _PARENT.flush()
    except BrokenPipeError:
        _leave()
    return _read()


def _refuse(event: str, _: object) -> None:
    """A second line of defence: no tool that is set up here starts a program or a connection."""
    if event in _NEVER:
        raise PermissionError(f"{event} is not allowed outside the sandbox.")


def _command(action: Any) -> Message:
    if action.is_input or not (action.command.strip() or action.reset):
        return {"mistake": _NO_INPUT}
    timeout = {"timeout": min(action.timeout, 3600)} if action.timeout else {}
    return {"type": "bash", "command": action.command, "restart": action.reset, **timeout}


def _edit(action: Any, undoings: dict[str, list[Message]]) -> Message:
    """The action of ours that does this. It also notes in `undoings` what would take it back."""
    path, new = action.path, action.new_str
    back = undoings.setdefault(path, [])
    match action.command:
        case "view" if len(action.view_range or ()) not in (0, 2):
            return {"mistake": "view_range takes two numbers: the first line and the last."}
        case "view":
            lines = dict(zip(("start", "end"), action.view_range or (), strict=False))
            return {"type": "read", "path": path, **lines}
        case "create":
            back.clear()
            return {"type": "write", "path": path, "text": action.file_text}
        case "str_replace":
            back.append({"type": "replace", "path": path, "old": new, "new": action.old_str} if new else {})
            return {"type": "replace", "path": path, "old": action.old_str, "new": new or ""}
        case "insert":
            added = (new or "").removesuffix("\n") + "\n"
            back.append({"type": "replace", "path": path, "old": added, "new": ""})
            return {"type": "insert", "path": path, "line": action.insert_line, "text": new}
    return (back.pop() if back else None) or {"mistake": _NO_UNDO}


class _Turn(ToolExecutor):
    """Follows the conversation. All of a reply's calls are announced before the first is executed."""

    def __init__(self) -> None:
        self._announced: list[Any] = []
        self._results: deque[Message] = deque()
        self._undoings: dict[str, list[Message]] = {}
        self.mistake = self.answer = ""
        self.overflow = self.vision = False

    def follow(self, event: Any) -> None:
        if isinstance(event, ActionEvent):
            self._announced.append(event.action)
            if isinstance(event.action, FinishAction):
                self.answer = self.answer or event.action.message
        elif isinstance(event, AgentErrorEvent):
            self.mistake = event.error
        elif isinstance(event, MessageEvent):
            said = "".join(getattr(part, "text", "") for part in event.llm_message.content)
            if event.source == "agent":
                self.answer = said
            else:
                self.mistake = said

    def begin(self) -> str:
        """Returns what went wrong in the turn before."""
        mistake, self.mistake, self.answer, self._announced = self.mistake, "", "", []
        return mistake

    def _play(self) -> None:
        items: list[Message] = []
        undoings = {path: list(back) for path, back in self._undoings.items()}
        for action in self._announced:
            if isinstance(action, terminal.TerminalAction):
                items.append(_command(action))
            elif isinstance(action, file_editor.FileEditorAction):
                items.append(_edit(action, undoings))
            elif isinstance(action, FinishAction):
                items.append({"type": "finish", "answer": action.message})
                break
        self._results = deque(_exchange({"kind": "do", "items": items})["results"])
        self._announced = []

    def __call__(self, action: Any, conversation: object = None) -> Any:
        if self._announced:
            self._play()
        told = self._results.popleft()
        failed, is_command = bool(told["error"]), isinstance(action, terminal.TerminalAction)
        text = "\n".join(filter(None, [told["output" if is_command else "text"].rstrip("\n"), told["error"]]))
        seen = {"content": [sdk.TextContent(text=text)], "is_error": failed, "command": action.command}
        if is_command:
            status = told["exit_code"]
            return terminal.TerminalObservation(
                **seen, exit_code=status, metadata=CmdOutputMetadata(exit_code=status)
            )
        if not failed:
            _edit(action, self._undoings)
        if told["images"] and self.vision:
            seen["content"] = [sdk.TextContent(text=text), sdk.ImageContent(image_urls=told["images"])]
        return file_editor.FileEditorObservation(**seen, path=action.path)


_turn = _Turn()


class _Model(sdk.LLM):
    def _transport_call(
        self, *, messages: list[Message], enable_streaming: bool = False, on_token: object = None, **more: Any
    ) -> ModelResponse:
        for message in messages:
            if message["role"] == "tool":
                message.pop("name", None)  # The API defines no such field, and strict servers refuse it.
        request = {name: value for name, value in more.items() if value is not None} | {"messages": messages}
        aside = self.usage_id == "condenser"
        answer = _exchange({"kind": "ask", "request": request, "aside": aside, "mistake": _turn.begin()})
        _turn.overflow = bool(answer.get("overflow"))
        if _turn.overflow:
            raise ContextWindowExceededError("The prompt is too long.", self.model, "")
        return ModelResponse(**answer["response"])


class _Conversation(LocalConversation):
    """These would look at this machine's folders, up to the root."""

    def _ensure_plugins_loaded(self) -> None:
        pass

    def _register_file_based_agents(self) -> None:
        pass


def _sandbox_tools(work_root: str) -> None:
    """The stock definitions, under their own names, with another executor."""

    class TerminalTool(terminal.TerminalTool):
        @classmethod
        def create(cls, conv_state: Any) -> Any:
            return terminal.TerminalTool.create(conv_state, executor=_turn)

    class FileEditorTool(file_editor.FileEditorTool):
        @classmethod
        def create(cls, conv_state: Any) -> Any:
            state = SimpleNamespace(agent=conv_state.agent, workspace=SimpleNamespace(working_dir=work_root))
            return [tool.set_executor(_turn) for tool in file_editor.FileEditorTool.create(state)]

    register_tool(terminal.TerminalTool.name, TerminalTool)
    register_tool(file_editor.FileEditorTool.name, FileEditorTool)


def main() -> None:
    given = _read()
    sys.addaudithook(_refuse)
    model = _Model(
        model=given["model"],
        usage_id="agent",
        api_mode="chat",
        num_retries=0,
        max_output_tokens=given["max_tokens"],
        # Given images for a model that it does not know, it would give up without asking.
        capability_overrides={"supports_vision": True} if given["images"] else {},
    )
    _turn.vision = model.vision_is_active()
    agent = get_default_agent(model, cli_mode=True)
    if given["system_prompt"] is not None:
        agent = agent.model_copy(update={"system_prompt": given["system_prompt"]})
    _sandbox_tools(given["work_root"])
    conversation = _Conversation(
        agent, _HOME, callbacks=[_turn.follow], visualizer=None, max_iteration_per_run=sys.maxsize
    )
    images = [sdk.ImageContent(image_urls=given["images"])] if given["images"] else []
    content = [sdk.TextContent(text=given["instruction"]), *images]
    conversation.send_message(sdk.Message(role="user", content=content))
    try:
        conversation.run()
    except Exception:
        if not _turn.overflow:
            raise
    _exchange({"kind": "end", "answer": _turn.answer, "overflow": _turn.overflow})


if __name__ == "__main__":
    main()
