"""A model on loopback that gives fixed replies at once, by chat completions or by Responses."""

import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class ToolCall:
    """A reply that calls one of the agent's tools."""

    name: str
    arguments: Json


# A reply that is a string is plain text.
Reply = str | ToolCall


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request with the script's next reply, and records the requests."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.start_script([])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def start_script(self, script: list[Reply]) -> None:
        """Replaces the script, and forgets the earlier requests."""
        self.script = script
        self.requests: list[Json] = []
        self.request_times: list[float] = []


class RequestHandler(BaseHTTPRequestHandler):
    """Answers one request to the scripted model."""

    server: ScriptedModel

    def do_POST(self) -> None:
        model = self.server
        model.request_times.append(time.perf_counter())
        length = int(self.headers["Content-Length"])
        request = json.loads(self.rfile.read(length))
        turn = len(model.requests)
        model.requests.append(request)

        reply = model.script[turn]
        is_streamed = bool(request.get("stream"))
        if self.path.endswith("/responses"):
            body = responses_body(reply, turn)
        else:
            body = chat_completions_body(reply, turn, is_streamed)

        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the log of requests out of the benchmark's output."""


def chat_completions_body(reply: Reply, turn: int, is_streamed: bool) -> str:
    message: Json
    if isinstance(reply, ToolCall):
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": f"call{turn:05}", "type": "function", "function": function}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
        finish_reason = "tool_calls"
    else:
        message = {"role": "assistant", "content": reply}
        finish_reason = "stop"

    message_key = "delta" if is_streamed else "message"
    completion = {
        "id": str(turn),
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, message_key: message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }
    body = json.dumps(completion)
    if is_streamed:
        return stream_event(body) + stream_event("[DONE]")
    return body


def responses_body(reply: Reply, turn: int) -> str:
    item: Json
    if isinstance(reply, ToolCall):
        item = {
            "type": "function_call",
            "call_id": f"call{turn}",
            "name": reply.name,
            "arguments": json.dumps(reply.arguments),
        }
    else:
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "role": "assistant", "content": content}

    events = [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": str(turn)}},
    ]
    return "".join(stream_event(json.dumps(event)) for event in events)


def stream_event(data: str) -> str:
    return f"data: {data}\n\n"
