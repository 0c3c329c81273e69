"""Helpers for tests of export and replay."""

import json
from base64 import b64encode

import numpy as np

from pixelide.models.results import to_png


def loaded(out):
    import datasets

    datasets.disable_progress_bars()
    return datasets.load_dataset(str(out), split="train", cache_dir=str(out.parent / "cache"))


def as_sent(row):
    """A row's prompt in the form of Chat Completions, with each placeholder filled. None is left over."""
    images, messages = iter(row["images"]), []
    for message in row["prompt"]:
        parts = [_image(next(images)) if part == {"type": "image"} else part for part in message["content"]]
        assert message["role"] == "user" or all(part["type"] == "text" for part in parts)
        messages.append(message | {"content": parts})
    assert next(images, None) is None
    return messages


def _image(image):
    png = b64encode(to_png(np.array(image))).decode()
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png}"}}


def as_templated(messages):
    """What a server makes of a request's messages before its chat template gets them."""
    messages = json.loads(json.dumps(messages))
    for message in messages:
        content = message.get("content") or []
        message["content"] = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for call in message.get("tool_calls", ()):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return messages


def rewrite(trace, change):
    path = trace.folder / "steps.jsonl"
    steps = [json.loads(line) for line in path.read_text().splitlines()]
    change(steps)
    path.write_text("".join(json.dumps(step) + "\n" for step in steps))
