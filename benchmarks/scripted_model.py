"""A model on loopback that gives fixed replies at once, by chat completions or the Responses API."""

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
Reply = str | tuple[str, Json]
"""Text, or a tool's name and arguments."""


def chat(reply: Reply, number: int, stream: bool) -> str:
    message: Json = {"role": "assistant", "content": reply if isinstance(reply, str) else None}
    if not isinstance(reply, str):
        function = {"name": reply[0], "arguments": json.dumps(reply[1])}
        message["tool_calls"] = [{"index": 0, "id": f"call{number:05}", "type": "function", "function": function}]
    end = "stop" if isinstance(reply, str) else "tool_calls"
    choice = {"index": 0, "delta" if stream else "message": message, "finish_reason": end}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    body = json.dumps({"id": str(number), "created": 0, "model": "scripted", "choices": [choice], "usage": usage})
    return f"data: {body}\n\ndata: [DONE]\n\n" if stream else body


def responses(reply: Reply, number: int) -> str:
    item: Json = (
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
        if isinstance(reply, str)
        else {"type": "function_call", "call_id": f"call{number}", "name": reply[0], "arguments": json.dumps(reply[1])}
    )
    events = [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": str(number)}},
    ]
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def messages_of(request: Json) -> list[Json]:
    return list(request["messages" if "messages" in request else "input"])


def prompt_of(request: Json) -> str:
    """In the order in which a provider's cache reads it."""
    parts = [request.get("tools"), request.get("instructions"), *messages_of(request)]
    return "".join(json.dumps(part, separators=(",", ":")) for part in parts if part)


def fixed_bytes(request: Json) -> int:
    """Of the system prompt and the tool schemas."""
    own = [message for message in messages_of(request) if message.get("role") in ("system", "developer")]
    return len(prompt_of({**request, "messages": own}).encode())


def repeated_share(requests: list[Json]) -> float:
    prompts = [prompt_of(request) for request in requests]
    repeated = (
        max((len(os.path.commonprefix([earlier, prompt])) for earlier in prompts[:at]), default=0)
        for at, prompt in enumerate(prompts)
    )
    return sum(repeated) / sum(map(len, prompts))


class Model(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.play([])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def play(self, script: list[Reply]) -> None:
        self.script = script
        self.requests: list[Json] = []
        self.times: list[float] = []


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        model = self.server
        model.times.append(time.perf_counter())
        request, number = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), len(model.requests)
        model.requests.append(request)
        reply, stream = model.script[number], bool(request.get("stream"))
        body = responses(reply, number) if self.path.endswith("/responses") else chat(reply, number, stream)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if stream else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
