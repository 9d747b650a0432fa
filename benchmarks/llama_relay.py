"""A relay in front of llama.cpp's server, which steers a small model and keeps its replies.

Responses reach Patchproof byte for byte. Each request is also sent once without streaming, and that
reply is what Patchproof should have read from the stream.
"""

import json
import threading
import urllib.error
import urllib.request
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer

from scripted_model import Json

TOKEN_LIMIT_FIELDS = {
    "/v1/chat/completions": "max_tokens",
    "/v1/messages": "max_tokens",
    "/v1/responses": "max_output_tokens",
}
# A small model imitates a reply once it has seen it this often.
EXAMPLE_COUNT = 4


@dataclass
class Turn:
    """What the model is led to write, and how many tokens it may use."""

    example: str
    max_tokens: int = 120
    is_compared: bool = True


def call_text(tool: str, arguments: Json) -> str:
    """Writes a tool call as llama_template.jinja does."""
    call = json.dumps({"name": tool, "arguments": arguments}, ensure_ascii=False)
    return f"<tool_call>\n{call}\n</tool_call>"


@dataclass
class Reply:
    text: str
    calls: list[tuple[str, object]]
    input_tokens: int
    output_tokens: int


@dataclass
class HttpResponse:
    status: int
    content_type: str
    body: bytes


class Relay:
    def __init__(self, server_url: str) -> None:
        self.server_url = server_url
        self.turns: list[Turn] = []
        self.replies: list[Reply] = []
        relay = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                self.answer(relay.forward(self.path, self.credentials(), None))

            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                self.answer(relay.complete(self.path, self.credentials(), request))

            def credentials(self) -> dict[str, str]:
                names = [name for name in ("authorization", "x-api-key") if name in self.headers]
                return {name: self.headers[name] for name in names}

            def answer(self, response: HttpResponse) -> None:
                self.send_response(response.status)
                self.send_header("content-type", response.content_type)
                self.end_headers()
                self.wfile.write(response.body)

            def log_message(self, format: str, *arguments: object) -> None:
                pass

        listener = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{listener.server_port}"
        threading.Thread(target=listener.serve_forever, daemon=True).start()

    def complete(self, path: str, headers: dict[str, str], request: Json) -> HttpResponse:
        if not self.turns:
            return self.forward(path, headers, request)
        turn = self.turns.pop(0)
        request = steered(path, request, turn)
        if turn.is_compared:
            self.keep_unstreamed_reply(path, headers, {**request, "stream": False})
        return self.forward(path, headers, request)

    def keep_unstreamed_reply(self, path: str, headers: dict[str, str], request: Json) -> None:
        # This fills the server's cache, so that the next two requests start from the same state.
        self.forward(path, headers, {**request, TOKEN_LIMIT_FIELDS[path]: 1})
        response = self.forward(path, headers, request)
        if response.status == 200:
            self.replies.append(read_reply(path, json.loads(response.body)))

    def forward(self, path: str, headers: dict[str, str], body: Json | None) -> HttpResponse:
        data = None if body is None else json.dumps(body).encode()
        headers = {**headers, "content-type": "application/json"}
        request = urllib.request.Request(self.server_url + path, data, headers)
        try:
            with urllib.request.urlopen(request) as response:
                content_type = response.headers["content-type"]
                return HttpResponse(response.status, content_type, response.read())
        except urllib.error.HTTPError as error:
            return HttpResponse(error.code, error.headers["content-type"], error.read())


def steered(path: str, request: Json, turn: Turn) -> Json:
    """Returns `request` with examples of the wanted reply after its messages."""
    history = "messages"
    reply: Json = {"role": "assistant", "content": turn.example}
    if path == "/v1/responses":
        history = "input"
        text = {"type": "output_text", "text": turn.example}
        reply = {"type": "message", "role": "assistant", "content": [text]}

    examples = [reply, {"role": "user", "content": "Again."}] * EXAMPLE_COUNT
    return {
        **request,
        history: [*request[history], *examples],
        "temperature": 0,
        TOKEN_LIMIT_FIELDS[path]: turn.max_tokens,
    }


def read_reply(path: str, body: Json) -> Reply:
    usage = body["usage"]
    if path == "/v1/chat/completions":
        message = body["choices"][0]["message"]
        functions = [call["function"] for call in message.get("tool_calls", [])]
        calls = [(function["name"], json.loads(function["arguments"])) for function in functions]
        return Reply(message["content"], calls, usage["prompt_tokens"], usage["completion_tokens"])

    if path == "/v1/messages":
        blocks = body["content"]
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        calls = [(block["name"], block["input"]) for block in blocks if "input" in block]
        input_tokens = usage["input_tokens"] + usage["cache_read_input_tokens"]
        return Reply(text, calls, input_tokens, usage["output_tokens"])

    items = body["output"]
    text = "".join(item["content"][0]["text"] for item in items if item["type"] == "message")
    calls = [(item["name"], json.loads(item["arguments"])) for item in items if "arguments" in item]
    return Reply(text, calls, usage["input_tokens"], usage["output_tokens"])
