"""A Responses server that refuses what the SDK's types and the service's known rules refuse."""

import json
from base64 import b64decode
from copy import deepcopy
from dataclasses import dataclass
from io import BytesIO

from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from PIL import Image

from tests.providers import Provider
from tests.sdk_types import check_type

MODELS = {"gpt-5.5": "computer", "computer-use-preview": "computer_use_preview"}
REASONING = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Let me see."}]}


@dataclass
class Ended:
    """A reply with fields such as its status. Otherwise one is a text, an item, or a list of these."""

    fields: dict
    items: tuple = ()


def incomplete(reason, *items):
    return Ended({"status": "incomplete", "incomplete_details": {"reason": reason}}, items)


def failed(code):
    return Ended({"status": "failed", "error": {"code": code, "message": "It failed."}})


def computer(*actions, checks=()):
    return {"type": "computer_call", "actions": list(actions), "pending_safety_checks": list(checks)}


def function(name, arguments=None, /, **fields):
    return {"type": "function_call", "name": name, "arguments": arguments or json.dumps(fields)}


def message(part, **fields):
    part = {"type": "output_text", "text": part, "annotations": []} if isinstance(part, str) else part
    return {"type": "message", "role": "assistant", "content": [part], **fields}


def sizes_of(*items):
    """Of every picture, in order."""
    held = [item.get("content") or item.get("output") or [] for item in items]
    parts = [part for each in held for part in (each if isinstance(each, list) else [each])]
    urls = [part["image_url"] for part in parts if isinstance(part, dict) and "image_url" in part]
    return [
        Image.open(BytesIO(b64decode(url.removeprefix("data:image/png;base64,"), validate=True))).size
        for url in urls
    ]


class ResponsesProvider(Provider):
    """It stores nothing. Each response counts 100 input tokens, 40 read and 20 written, and 10 of output."""

    def __init__(self, *replies, then=None):
        super().__init__(*replies, then=then)
        self.base_url = f"{self.url}/v1"

    def check(self, path, headers, request):
        assert path == "/v1/responses", f"There is nothing at {path}."
        assert headers.get("authorization", "").startswith("Bearer "), "No key."
        kinds = {tool["type"] for tool in request["tools"]} - {"function"}
        assert kinds <= {MODELS[request["model"]]}, f"The model does not take {kinds}."
        assert "computer_use_preview" not in kinds or request.get("truncation") == "auto", (
            "The preview needs truncation."
        )
        assert "previous_response_id" not in request, "No response is stored."
        items = request["input"]
        check_type(
            self._as_typed(request) if "computer" in kinds else request, ResponseCreateParamsNonStreaming
        )
        sizes_of(*items)
        if "computer" in kinds:
            assert len(sizes_of(*(item for item in items if "role" in item))) <= 1, "A second input_image."
        for item, following in zip(items, [*items[1:], {}], strict=True):
            if item.get("type") == "reasoning":
                assert item.get("encrypted_content"), "The reasoning item is not stored."
                assert following.get("id"), "Reasoning lacks its following item."
        self._check_calls(items)

    def _as_typed(self, request):
        """With `computer`, the service differs from the SDK's types in two fields."""
        request = deepcopy(request)
        for item in request["input"]:
            if item.get("type") == "computer_call":
                assert "pending_safety_checks" not in item, "pending_safety_checks was replayed."
                item["pending_safety_checks"] = []
            elif item.get("type") == "computer_call_output":
                assert item["output"].pop("detail", "original") == "original", "Unknown detail."
        return request

    def _check_calls(self, items):
        given = {item.get("call_id"): item for each in self.responses for item in each["output"]}
        waiting = {}
        for item in items:
            kind = item.get("type", "")
            if kind.endswith("_call"):
                waiting[item["call_id"]] = f"{kind}_output"
            elif kind.endswith("_call_output"):
                assert waiting.pop(item["call_id"], None) == kind, "An output answers no call."
            if kind == "computer_call_output":
                assert "image_url" in item["output"], "A computer output needs a picture."
                checks = given.get(item["call_id"], {}).get("pending_safety_checks") or None
                assert item.get("acknowledged_safety_checks") == checks, (
                    "Acknowledge the pending checks, and only those."
                )
        assert not waiting, "A call has no output."

    def respond(self, reply, request):
        items = reply.items if isinstance(reply, Ended) else reply if isinstance(reply, list) else [reply]
        response = {
            "id": f"resp_{len(self.responses)}",
            "object": "response",
            "created_at": 0,
            "model": request["model"],
            "status": "completed",
            "error": None,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": request["tools"],
            "instructions": request.get("instructions"),
            "output": [self._item(item, place, request) for place, item in enumerate(items)],
            "usage": {
                "input_tokens": 100,
                "input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 20},
                "output_tokens": 10,
                "output_tokens_details": {"reasoning_tokens": 4},
                "total_tokens": 110,
            },
            **(reply.fields if isinstance(reply, Ended) else {}),
        }
        Response.model_validate(response)
        return response

    def _item(self, item, place, request):
        name = f"{len(self.responses)}_{place}"
        item = {
            "id": f"item_{name}",
            "status": "completed",
            **(message(item) if isinstance(item, str) else item),
        }
        if item["type"] == "reasoning":
            is_included = "reasoning.encrypted_content" in request.get("include", [])
            item |= {"status": None, "encrypted_content": f"sealed{name}" if is_included else None}
        if item["type"] == "computer_call" and MODELS[request["model"]] == "computer_use_preview":
            (item["action"],) = item.pop("actions")
        return item | {"call_id": f"call_{name}"} if item["type"].endswith("_call") else item

    def totals(self):
        """Input tokens with the cached ones, then those read, those written, and the output."""
        return tuple(len(self.responses) * count for count in (100, 40, 20, 10))
