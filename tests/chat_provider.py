"""A Chat Completions server that refuses what OpenAI's types, its API and strict chat templates refuse."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO

from openai.types.chat import ChatCompletion, completion_create_params
from PIL import Image
from pydantic import ConfigDict, TypeAdapter

from tests.providers import Provider


@dataclass
class Said:
    """A reply in full. A string stands for its text, and a `call` or a list of them for its calls."""

    text: str | None = None
    calls: list = field(default_factory=list)
    finish_reason: str | None = None
    more: dict = field(default_factory=dict)
    """Further fields of the message, such as `refusal`."""


def call(name, arguments=None, /, **fields):
    """A function call. `arguments` is sent as it is, so it may be broken JSON."""
    return {"name": name, "arguments": json.dumps(fields) if arguments is None else arguments}


def parts(message, kind):
    content = message.get("content") or []
    content = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return [part[kind] for part in content if part["type"] == kind]


def text_of(*messages):
    return "\n".join(text for message in messages for text in parts(message, "text"))


def images_of(*messages):
    urls = [image["url"] for message in messages for image in parts(message, "image_url")]
    return [Image.open(BytesIO(b64decode(url.partition(";base64,")[2], validate=True))) for url in urls]


class ChatProvider(Provider):
    """Give a client `base_url`. Each response counts 100 input tokens, 40 of them cached, and 10 of output.

    With `alternate`, two turns in a row of the user's or the assistant's are refused, as templates do.
    """

    def __init__(self, *replies, then=None, alternate=True):
        super().__init__(*replies, then=then)
        self.base_url, self.alternate = f"{self.url}/v1", alternate

    def check(self, path, headers, request):
        assert path == "/v1/chat/completions", f"There is nothing at {path}."
        _exhaust(_request_type().validate_python(request, extra="forbid"))
        assert request.get("tools") != [], "tools must not be empty."
        assert "tools" in request or not {"tool_choice", "parallel_tool_calls"} & request.keys()
        for tool in request.get("tools", ()):
            assert re.fullmatch(r"[\w-]{1,64}", tool["function"]["name"], re.ASCII)
            assert tool["function"]["parameters"]["type"] == "object"
        assert request["messages"], "messages must not be empty."
        self._check_turns(request["messages"])

    def _check_turns(self, messages):
        unanswered, before = [], None
        for message in messages:
            role, calls = message["role"], message.get("tool_calls")
            assert calls != [], "tool_calls must not be empty."
            assert calls or message.get("content") not in (None, []), "A message needs content."
            for image in images_of(message):
                assert role == "user", "Only a user's message may hold images."
                image.verify()
            if role == "tool":
                assert message["tool_call_id"] in unanswered, "A tool message answers no call."
                unanswered.remove(message["tool_call_id"])
            else:
                assert not unanswered, f"The tool calls {unanswered} have no answer."
                unanswered = [each["id"] for each in calls or ()]
                assert len(set(unanswered)) == len(unanswered), "Tool calls need different ids."
            for each in calls or ():
                assert each["function"]["name"], "A call needs a name."
                if self.alternate:  # vLLM and llama.cpp parse old calls to fill their templates.
                    assert isinstance(json.loads(each["function"]["arguments"]), dict)
            if self.alternate:
                assert role != "system" or before is None, "The system message must be first."
                assert role == "tool" or role != before, "Roles must alternate."
            before = role
        assert not unanswered, f"The tool calls {unanswered} have no answer."

    def respond(self, reply, request):
        if isinstance(reply, str):
            reply = Said(reply)
        elif not isinstance(reply, Said):
            reply = Said(calls=reply if isinstance(reply, list) else [reply])
        number = len(self.requests)
        message = {"role": "assistant", "content": reply.text, **reply.more}
        if reply.calls:
            message["tool_calls"] = [
                {"id": f"call_{number}_{place}", "type": "function", "function": function}
                for place, function in enumerate(reply.calls)
            ]
        reason = reply.finish_reason or ("tool_calls" if reply.calls else "stop")
        response = {
            "id": f"chatcmpl-{number}",
            "object": "chat.completion",
            "created": 1,
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": 100,
                "completion_tokens": 10,
                "total_tokens": 110,
                "prompt_tokens_details": {"cached_tokens": 40},
            },
        }
        ChatCompletion.model_validate(response)
        return response


@cache
def _request_type():
    kind = completion_create_params.CompletionCreateParamsNonStreaming
    return TypeAdapter(kind | None, config=ConfigDict(arbitrary_types_allowed=True))


def _exhaust(value):
    """The SDK declares its lists as `Iterable`, which pydantic checks only as they are read."""
    if isinstance(value, dict | list | Iterator):
        for each in value.values() if isinstance(value, dict) else value:
            _exhaust(each)
