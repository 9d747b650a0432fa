"""Runs Codex CLI against a scripted model, and prints the model's requests as JSON.

Usage: codex_session.py CODEX SCRIPT

SCRIPT is a JSON list. A string is a final answer, and a list holds one shell command. Start this in
a network namespace of its own, so that Codex can reach only the model.
"""

import json
import subprocess
import sys
from pathlib import Path

from peers import enable_loopback
from scripted_model import Reply, ScriptedModel, ToolCall


def reply_for(step: str | list[str]) -> Reply:
    if isinstance(step, str):
        return step
    return ToolCall("exec_command", {"cmd": step[0], "login": False})


def write_settings(model_url: str) -> None:
    provider = f'{{ name = "own", base_url = "{model_url}", wire_api = "responses" }}'
    path = Path.home() / ".codex/config.toml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"""model = "scripted"
        model_provider = "own"
        model_providers.own = {provider}
        check_for_update_on_startup = false
        analytics.enabled = false
        features.plugins = false
        projects.{json.dumps(str(Path.cwd()))}.trust_level = "trusted"
    """)


def main() -> None:
    codex, script = sys.argv[1:]
    enable_loopback()
    model = ScriptedModel()
    model.start_script([reply_for(step) for step in json.loads(script)])
    write_settings(model.url)

    # A person trusts a hook in /hooks. This flag is Codex's way to do so without one.
    flags = ["--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"]
    command = [codex, "exec", *flags, "Tidy calc.py up."]
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)
    print(json.dumps(model.requests))


if __name__ == "__main__":
    main()
