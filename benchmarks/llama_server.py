"""Runs Patchproof against llama.cpp's server, in each wire protocol that it serves, and checks that
streams, tool calls and errors are read rightly. docs/models.md describes the method."""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from llama_relay import Relay, Reply, Turn, call_text
from repositories import git
from scripted_model import Json

API_KEY = "key-of-the-local-server"
MODEL_NAME = "small"
CONTEXT_TOKENS = 6144
TEMPLATE = Path(__file__).with_name("llama_template.jinja")
ISSUE = "add() subtracts\n\nadd(2, 3) gives -1.\n"
PLAN = call_text("submit_plan", {"summary": 'Use "+", naïvely.', "steps": ["Fix add", "Test it"]})


@dataclass
class Protocol:
    name: str
    provider: str
    variable_prefix: str
    base_path: str


PROTOCOLS = [
    Protocol("Chat Completions", "local", "LLM", "/v1"),
    Protocol("Messages", "anthropic", "ANTHROPIC", ""),
    Protocol("Responses", "openai", "OPENAI", "/v1"),
]


@dataclass
class Trial:
    """Runs Patchproof in one protocol, on the repository in `folder`."""

    patchproof: Path
    folder: Path
    relay: Relay
    protocol: Protocol

    def run(self, turns: list[Turn], issue: str = ISSUE, key: str = API_KEY) -> Json:
        self.relay.turns = turns
        self.relay.replies = []
        (self.folder / "issue.md").write_text(issue)
        prefix = self.protocol.variable_prefix
        variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "PATCHPROOF_HOME": str(self.folder / "home"),
            "LLM_MODEL": f"{self.protocol.provider}/{MODEL_NAME}",
            f"{prefix}_BASE_URL": self.relay.url + self.protocol.base_path,
            f"{prefix}_API_KEY": key,
            # Nothing listens here, so no registry is asked for skills.
            "SKILLS_API_URL": "http://127.0.0.1:9",
        }
        command = [self.patchproof, "run", "--issue-file", "issue.md", "--path", "calc"]
        flags = ["--dry-run", "--json"]
        process = subprocess.run(
            [*map(str, command), *flags],
            cwd=self.folder,
            env=variables,
            capture_output=True,
            check=False,
        )
        return dict(json.loads(process.stdout))

    def replies_read(self, result: Json) -> list[Json]:
        journal = self.folder / "home/runs" / result["run_id"] / "journal.jsonl"
        events = map(json.loads, journal.read_text().splitlines())
        return [event["reply"] for event in events if "reply" in event]


def expect(actual: object, expected: object) -> None:
    if actual != expected:
        raise AssertionError(f"expected {expected!r}, but got {actual!r}")


def expect_status(result: Json, status: str) -> None:
    if result["status"] != status:
        raise AssertionError(f"the run ended as {result['status']}: {result['reason']}")


def expect_in(text: str, part: str) -> None:
    if part not in text:
        raise AssertionError(f"{part!r} is not in {text!r}")


def as_reply(read: Json) -> Reply:
    calls = [(call["name"], json.loads(call["arguments"])) for call in read["calls"]]
    usage = read["usage"]
    return Reply(read["text"], calls, usage["input_tokens"], usage["output_tokens"])


def text_and_tool_calls(trial: Trial) -> None:
    read_file = call_text("read_file", {"path": "calc.py"})
    result = trial.run([Turn("The café is open."), Turn(read_file), Turn(PLAN)])

    expect_status(result, "planned")
    replies = [as_reply(reply) for reply in trial.replies_read(result)]
    expect(replies, trial.relay.replies)
    expect([len(reply.calls) for reply in replies], [0, 1, 1])


def a_call_that_is_cut_off(trial: Trial) -> None:
    cut_off = Turn(PLAN, max_tokens=24, is_compared=False)
    result = trial.run([cut_off, Turn(PLAN, is_compared=False)])

    expect_status(result, "planned")
    expect(len(trial.replies_read(result)), 2)


def a_wrong_key(trial: Trial) -> None:
    result = trial.run([], key="wrong")

    expect_status(result, "error")
    expect_in(result["reason"], "Invalid API Key")
    expect_in(result["hint"], f"{trial.protocol.variable_prefix}_API_KEY")


def a_prompt_that_is_too_long(trial: Trial) -> None:
    numbers = " ".join(map(str, range(CONTEXT_TOKENS // 2)))
    result = trial.run([], issue=ISSUE + numbers)

    expect({reply["stop"] for reply in trial.replies_read(result)}, {"overflowed"})
    expect_in(result["reason"], "context size")


CHECKS: list[Callable[[Trial], None]] = [
    text_and_tool_calls,
    a_call_that_is_cut_off,
    a_wrong_key,
    a_prompt_that_is_too_long,
]


@contextmanager
def llama_server(program: str, model: Path) -> Iterator[str]:
    """Starts the server on loopback, and gives its URL once it has loaded the model."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [
        *(program, "--offline", "--host", "127.0.0.1", "--port", str(port)),
        *("--model", str(model), "--alias", MODEL_NAME, "--api-key", API_KEY),
        *("--ctx-size", str(CONTEXT_TOKENS), "--parallel", "1"),
        *("--jinja", "--chat-template-file", str(TEMPLATE)),
    ]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            while not is_healthy(url):
                if server.poll() is not None:
                    sys.exit(f"The server stopped. Run it to see why: {' '.join(command)}")
                time.sleep(0.2)
            yield url
        finally:
            server.terminate()


def is_healthy(url: str) -> bool:
    try:
        with urllib.request.urlopen(f"{url}/health"):
            return True
    except urllib.error.URLError:
        return False


def make_repository(folder: Path) -> None:
    folder.mkdir()
    (folder / "calc.py").write_text("def add(a, b):\n    return a - b\n")
    (folder / "patchproof.toml").write_text("test = 'true'\n")
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=Add calc")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a small model with ChatML's tokens, as GGUF")
    parser.add_argument("--patchproof", type=Path, default=Path("target/release/patchproof"))
    parser.add_argument("--server", default="llama-server")
    options = parser.parse_args()

    failure_count = 0
    with tempfile.TemporaryDirectory() as name, llama_server(options.server, options.model) as url:
        make_repository(Path(name) / "calc")
        relay = Relay(url)
        for protocol in PROTOCOLS:
            trial = Trial(options.patchproof.resolve(), Path(name), relay, protocol)
            for check in CHECKS:
                outcome = "passed"
                try:
                    check(trial)
                except AssertionError as error:
                    outcome = f"FAILED: {error}"
                    failure_count += 1
                print(f"{protocol.name}, {check.__name__}: {outcome}", flush=True)
    sys.exit(1 if failure_count else 0)


if __name__ == "__main__":
    main()
