"""A Messages server that refuses what the SDK's types and the service's documented rules refuse."""

import json
import math
from base64 import b64decode
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO

from anthropic.types.beta import BetaMessage
from anthropic.types.beta.message_create_params import MessageCreateParamsNonStreaming
from PIL import Image

from tests.providers import Provider
from tests.sdk_types import check_type

TOOLSET = "computer_toolset_20260801"
BETAS = {"computer_20251124": "computer-use-2025-11-24", "computer_20250124": "computer-use-2025-01-24"}
# Each model's computer tools, longest side and picture tokens.
MODELS = {
    "claude-opus-5-6": ({TOOLSET}, 2576, 4784),
    "claude-haiku-5-5": ({TOOLSET}, 1568, 1568),
    "claude-opus-4-8": ({TOOLSET, "computer_20251124"}, 2576, 4784),
    "claude-sonnet-4-6": ({"computer_20251124"}, 1568, 1568),
    "claude-haiku-4-5-20251001": ({"computer_20250124"}, 1568, 1568),
}


@dataclass
class Stopped:
    """A reply with its stop reason. Otherwise a reply is a text, a block, or a list of these."""

    reason: str
    blocks: tuple = ()


THINKING = {"type": "thinking", "thinking": "Let me see."}


def use(name, /, **given):
    return {"type": "tool_use", "name": name, "input": given}


def member(name, /, **given):
    """A use of the computer, which the server words for the tool that the request declares."""
    return use(name, **given) | {"toolset_name": "computer"}


def blocks_of(*messages):
    """With those inside tool results."""
    for message in messages:
        content = message.get("content", [])
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            yield block
            yield from blocks_of(block)


def size_of(image):
    return Image.open(BytesIO(b64decode(image["source"]["data"], validate=True))).size


def _prefixes(request, messages):
    """For each block: a hash of all up to it, the tokens so far, and whether it is a breakpoint."""
    digest, tokens = sha256(json.dumps(request.get("tools")).encode()), 0
    for block in [*request.get("system", []), *(block for each in messages for block in each["content"])]:
        text = json.dumps({name: value for name, value in block.items() if name != "cache_control"})
        digest.update(text.encode())
        tokens += len(text) // 4
        yield digest.hexdigest(), tokens, "cache_control" in block


def _signature(request, messages):
    return list(_prefixes(request, messages))[-1][0]


class AnthropicProvider(Provider):
    """It signs thinking with the history before it, and keeps a prompt cache. Four characters are a token."""

    def __init__(self, *replies, then=None):
        super().__init__(*replies, then=then)
        self.base_url, self._cache = self.url, set()

    def check(self, path, headers, request):
        assert path.partition("?")[0] == "/v1/messages", f"There is nothing at {path}."
        assert headers.keys() & {"x-api-key", "authorization"}, "No key."
        assert len(json.dumps(request)) < 32e6, "The request is too large."
        check_type(request, MessageCreateParamsNonStreaming)
        betas, messages = headers.get("anthropic-beta", "").split(","), request["messages"]
        self._check_tools(request, betas)
        self._check_thinking(request, betas)
        self._check_blocks(request)
        assert [each["role"] for each in messages] == (["user", "assistant"] * len(messages))[
            : len(messages)
        ], "Roles must alternate."
        paused = self.responses and self.responses[-1]["stop_reason"] == "pause_turn"
        assert messages[-1]["role"] == "user" or paused, "No prefill."
        for said, answer in zip([{"content": []}, *messages[1::2]], messages[::2], strict=False):
            calls = [(b["id"], b.get("toolset_name")) for b in said["content"] if b["type"] == "tool_use"]
            results = [b for b in answer["content"] if b["type"] == "tool_result"]
            assert [(b["tool_use_id"], b.get("toolset_name")) for b in results] == calls, (
                "Results must match calls, toolset_name too."
            )
            assert answer["content"][: len(results)] == results, "Results must come first."

    def _check_tools(self, request, betas):
        names = [tool.get("name", "computer") for tool in request["tools"]]
        assert len(set(names)) == len(names), "Tool names must be unique."
        for kind in (tool.get("type", "") for tool in request["tools"]):
            if kind.startswith("computer"):
                assert kind in MODELS[request["model"]][0], f"The model does not take {kind}."
                assert kind == TOOLSET or BETAS[kind] in betas, f"{kind} needs its beta."

    def _check_thinking(self, request, betas):
        binding = request.get("thinking", {}).get("block_binding")
        assert not binding or "thinking-binding-controls-2026-08-01" in betas, "Binding needs its beta."
        drops = binding == {"prefix_mismatch_behavior": "drop_block"}
        is_bound = TOOLSET in MODELS[request["model"]][0] and not drops
        for place, message in enumerate(messages := request["messages"]):
            assert message["content"], "A message is empty."
            assert message["content"][-1]["type"] != "thinking", "A message ends in thinking."
            for block in message["content"]:
                if block["type"] == "thinking":
                    assert block["signature"], "Thinking is unsigned."
                    assert not is_bound or block["signature"] == _signature(request, messages[:place]), (
                        "The history before a thinking block changed."
                    )

    def _check_blocks(self, request):
        blocks = list(blocks_of({"content": request.get("system", [])}, *request["messages"]))
        assert sum("cache_control" in each for each in [request, *request["tools"], *blocks]) <= 4, (
            "Over 4 breakpoints."
        )
        assert all(block["text"].strip() for block in blocks if block["type"] == "text"), "Blank text."
        for block in blocks:
            if block.get("is_error"):
                assert {each["type"] for each in blocks_of(block)} == {"text"}, "An error is text alone."
        images = [block for block in blocks if block["type"] == "image"]
        _, longest, tokens = MODELS[request["model"]]
        for image in images:
            width, height = size_of(image)
            assert len(images) <= 20 or max(width, height) <= 2000, "Too large among so many images."
            if image.get("transformations") == {"oversized_image": "error"}:
                assert (
                    max(width, height) <= longest and math.ceil(width / 28) * math.ceil(height / 28) <= tokens
                ), "An image is oversized."

    def respond(self, reply, request):
        blocks = reply.blocks if isinstance(reply, Stopped) else reply if isinstance(reply, list) else [reply]
        content = [self._block(block, place, request) for place, block in enumerate(blocks)]
        usual = "tool_use" if any(block["type"] == "tool_use" for block in content) else "end_turn"
        response = {
            "id": f"msg_{len(self.responses)}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": content,
            "stop_reason": reply.reason if isinstance(reply, Stopped) else usual,
            "usage": self._usage(request),
        }
        BetaMessage.model_validate(response)
        return response

    def _block(self, block, place, request):
        if isinstance(block, str):
            return {"type": "text", "text": block, "citations": None}
        if block["type"] == "thinking":
            return {"signature": _signature(request, request["messages"]), **block}
        if block.get("toolset_name") and all(tool.get("type") != TOOLSET for tool in request["tools"]):
            block = use("computer", action=block["name"], **block["input"])
        return {"id": f"toolu_{len(self.responses)}_{place}", "caller": None, **block}

    def _usage(self, request):
        prefixes = list(_prefixes(request, request["messages"]))
        marks = [place for place, (*_, is_breakpoint) in enumerate(prefixes) if is_breakpoint]
        in_reach = [prefix for mark in marks for prefix in prefixes[max(0, mark - 20) : mark + 1]]
        read = max((tokens for digest, tokens, _ in in_reach if digest in self._cache), default=0)
        self._cache.update(prefixes[mark][0] for mark in marks)
        cached = prefixes[marks[-1]][1] if marks else 0
        return {
            "input_tokens": prefixes[-1][1] - cached + 3,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
            "output_tokens": 10,
        }

    def totals(self):
        """Input tokens with the cached ones, then those read, those written, and the output."""
        names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
        fresh, read, written, output = (sum(each["usage"][name] for each in self.responses) for name in names)
        return fresh + read + written, read, written, output
