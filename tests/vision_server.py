"""A vision model from Hugging Face behind a Chat Completions endpoint. It needs torch and transformers.

Run as `python vision_server.py MODEL`. It prints its port, and then a line of JSON for each reply.
"""

import json
import sys
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

# On a busy machine, torch's threads spend their time waiting for each other.
torch.set_num_threads(1)
# Each picture is one tile and not many, which a CPU can bear.
processor = AutoProcessor.from_pretrained(sys.argv[1], do_image_splitting=False)
model = AutoModelForImageTextToText.from_pretrained(sys.argv[1], dtype="float32")


def template_part(part):
    if part["type"] == "text":
        return part
    png = b64decode(part["image_url"]["url"].partition(",")[2])
    return {"type": "image", "image": Image.open(BytesIO(png))}


def template_message(message):
    content = message["content"]
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return {"role": message["role"], "content": list(map(template_part, parts))}


def complete(request):
    messages = list(map(template_message, request["messages"]))
    inputs = processor.apply_chat_template(
        messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
    )
    read = inputs["input_ids"].shape[1]
    written = model.generate(**inputs, max_new_tokens=request["max_tokens"], do_sample=False)[0, read:]
    text = processor.decode(written, skip_special_tokens=True)
    usage = {"prompt_tokens": read, "completion_tokens": len(written), "total_tokens": read + len(written)}
    images = sum(part["type"] == "image" for message in messages for part in message["content"])
    print(json.dumps({**usage, "images": images, "text": text}), flush=True)
    reason = "length" if len(written) == request["max_tokens"] else "stop"
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": reason}
    header = {"id": "chat", "object": "chat.completion", "created": 1, "model": request["model"]}
    return {**header, "choices": [choice], "usage": usage}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.dumps(complete(json.loads(self.rfile.read(int(self.headers["content-length"]))))).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", len(body))
        self.end_headers()
        self.wfile.write(body)


server = HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
