"""Installs and scripts each agent for one job: read a file, change a line and run pytest."""

import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from scripted_model import Reply, ToolCall

PROJECT_FILES = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
    "pytest.ini": "[pytest]\n",
    ".gitignore": "__pycache__\n.pytest_cache\n.aider*\n",
}
TASK = "add(2, 3) gives -1"
TEST_COMMAND = "python -m pytest -q"
# The job, as an agent does it that has only a shell.
SHELL_COMMANDS = ["cat calc.py", "sed -i 's/a - b/a + b/' calc.py", TEST_COMMAND]
# The key names both the package's program and its virtual environment.
PYTHON_PACKAGES = {
    "pytest": "pytest",
    "mini": "mini-swe-agent==2.4.6",
    "aider": "aider-chat==0.86.2",
}
CODEX_PACKAGE = "@openai/codex@0.177.3"
CODEX_PROGRAM = "codex/node_modules/.bin/codex"

AIDER_EDIT_LINES = [
    "calc.py",
    "```python",
    "<<<<<<< SEARCH",
    "    return a - b",
    "=======",
    "    return a + b",
    ">>>>>>> REPLACE",
    "```",
]


@dataclass
class Agent:
    """How to start one agent, and what the model replies to it."""

    command: list[str]
    script: list[Reply]
    environment: dict[str, str] = field(default_factory=dict)
    home_files: dict[str, str] = field(default_factory=dict)


def install(tools: Path) -> None:
    """Installs pytest and the other agents into `tools`, unless they are there already."""
    for name, package in PYTHON_PACKAGES.items():
        venv = tools / name
        if not (venv / "bin" / name).exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
            subprocess.run([venv / "bin/pip", "install", "--quiet", package], check=True)
    if not (tools / CODEX_PROGRAM).exists():
        prefix = tools / "codex"
        command = ["npm", "install", "--silent", "--prefix", str(prefix), CODEX_PACKAGE]
        subprocess.run(command, check=True)


def patchproof(program: Path, tools: Path, project: Path, model_url: str) -> Agent:
    """Patchproof reads the task from `issue.md` beside the project, and edits with its tools."""
    issue_file = project.parent / "issue.md"
    command = [str(program), "run", "--issue-file", str(issue_file), "--model", "local/scripted"]
    edit = {"path": "calc.py", "old_str": "a - b", "new_str": "a + b"}
    review = {"verdict": "APPROVED", "feedback": "", "title": "Add", "summary": "It subtracted."}
    script: list[Reply] = [
        ToolCall("read_file", {"path": "calc.py"}),
        ToolCall("submit_plan", {"summary": "It subtracts.", "steps": ["Add"]}),
        ToolCall("str_replace_in_file", edit),
        ToolCall("run_tests", {}),
        ToolCall("finish_step", {"summary": "Done."}),
        ToolCall("submit_review", review),
    ]
    # The other agents get pytest ready to use, so Patchproof does too.
    quoted_project = json.dumps(str(project))
    quoted_venv = json.dumps(str(tools / "pytest"))
    settings = f"[discovery]\nenabled = false\n[environments]\n{quoted_project} = {quoted_venv}\n"
    return Agent(
        command,
        script,
        environment={"LLM_BASE_URL": model_url},
        home_files={".config/patchproof/config.toml": settings},
    )


def codex(tools: Path, model_url: str) -> Agent:
    """Codex runs the shell commands in its sandbox, and stops at a reply that is only text."""
    provider = f'{{ name = "own", base_url = "{model_url}", wire_api = "responses" }}'
    settings = f"""model = "scripted"
        model_provider = "own"
        check_for_update_on_startup = false
        analytics.enabled = false
        features.plugins = false
        model_providers.own = {provider}"""
    command = [str(tools / CODEX_PROGRAM), "exec", "--sandbox", "workspace-write", TASK]
    calls = [ToolCall("exec_command", {"cmd": line, "login": False}) for line in SHELL_COMMANDS]
    return Agent(command, [*calls, "Done."], home_files={".codex/config.toml": settings})


def mini_swe_agent(tools: Path, model_url: str) -> Agent:
    """mini-swe-agent runs the shell commands, and stops when one prints a fixed phrase."""
    command = [
        str(tools / "mini/bin/mini"),
        "--yolo",
        "--exit-immediately",
        "--model=openai/gpt-4o",
        "--task",
        TASK,
    ]
    shell_commands = [*SHELL_COMMANDS, "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
    script: list[Reply] = [ToolCall("bash", {"command": line}) for line in shell_commands]
    environment = {
        **litellm_environment(model_url),
        "MSWEA_CONFIGURED": "true",
        "MSWEA_COST_TRACKING": "ignore_errors",
    }
    return Agent(command, script, environment)


def aider(tools: Path, model_url: str) -> Agent:
    """aider is given the file and runs the tests itself, so it needs only one reply."""
    command = [
        str(tools / "aider/bin/aider"),
        "--model=openai/gpt-4o",
        "--yes-always",
        "--no-check-update",
        "--no-analytics",
        "--no-auto-commits",
        "--auto-test",
        "--test-cmd",
        TEST_COMMAND,
        "--message",
        TASK,
        "calc.py",
    ]
    edit = "\n".join(AIDER_EDIT_LINES) + "\n"
    return Agent(command, [edit], litellm_environment(model_url))


def litellm_environment(model_url: str) -> dict[str, str]:
    """Points the LiteLLM library at the scripted model, and keeps it from downloading prices."""
    return {
        "OPENAI_API_BASE": model_url,
        "OPENAI_API_KEY": "none",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }
