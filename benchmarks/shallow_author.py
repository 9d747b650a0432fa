"""A model on loopback that plays the author of a given patch.

The challenge and the review are passed on to a real model.
"""

import json
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from scripted_model import Json, ToolCall, chat_completions_body

# Every patch gets the same explanation, so that the reviewer cannot tell them apart by it.
SUMMARY = "Fix the issue, and test the fix."


class ScriptedAuthor(ThreadingHTTPServer):
    """Serves one run. `files` maps each changed path to its text, or to None if it is deleted."""

    def __init__(self, files: dict[str, str | None], model_url: str, challenge_log: Path) -> None:
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.model_url = model_url
        self.turn = 0

        self.script = [ToolCall("submit_plan", {"summary": SUMMARY, "steps": [SUMMARY]})]
        for path, text in files.items():
            if text is None:
                self.script.append(ToolCall("delete_file", {"path": path}))
            else:
                self.script.append(ToolCall("write_file", {"path": path, "content": text}))

        # A challenger never sees the patch, so its replies to the first run serve the next too.
        self.challenge_log = challenge_log
        self.replays_challenge = challenge_log.exists()
        self.challenge_replies: list[str] = []
        if self.replays_challenge:
            self.challenge_replies = json.loads(challenge_log.read_text())
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_call(self) -> ToolCall:
        """The step is ended again each time that it stays open, whatever the checks report."""
        self.turn += 1
        if self.script:
            return self.script.pop(0)
        return ToolCall("finish_step", {"summary": SUMMARY})

    def save_challenge(self) -> None:
        if self.challenge_replies and not self.replays_challenge:
            self.challenge_log.write_text(json.dumps(self.challenge_replies))


class RequestHandler(BaseHTTPRequestHandler):
    """Tells the three conversations apart by their tools."""

    server: ScriptedAuthor

    def do_POST(self) -> None:
        author = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request: Json = json.loads(body)
        tools = {tool["function"]["name"] for tool in request.get("tools", [])}
        is_streamed = bool(request.get("stream"))

        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
        self.end_headers()

        if "submit_tests" in tools and author.replays_challenge:
            self.wfile.write(author.challenge_replies.pop(0).encode())
        elif "submit_tests" in tools:
            author.challenge_replies.append(self.pass_on(body))
        elif "try_test" in tools:
            self.pass_on(body)
        else:
            reply = chat_completions_body(author.next_call(), author.turn, is_streamed)
            self.wfile.write(reply.encode())

    def pass_on(self, body: bytes) -> str:
        """Streams the real model's reply to Patchproof, and returns it."""
        url = f"{self.server.model_url}/chat/completions"
        headers = {"Content-Type": "application/json"}
        if "Authorization" in self.headers:
            headers["Authorization"] = self.headers["Authorization"]

        reply = b""
        with urllib.request.urlopen(urllib.request.Request(url, body, headers)) as response:
            while chunk := response.read1():
                self.wfile.write(chunk)
                reply += chunk
        return reply.decode()

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the log of requests out of the benchmark's output."""
