"""How each agent is installed, started and scripted for one job: read a file, change a line, run pytest."""

import json
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from scripted_model import Reply

PROJECT = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
    "pytest.ini": "[pytest]\n",
    ".gitignore": "__pycache__\n.pytest_cache\n.aider*\n",
}
TASK = "add(2, 3) gives -1"
PYTEST = "python -m pytest -q"
SHELL_LINES = ["cat calc.py", "sed -i 's/a - b/a + b/' calc.py", PYTEST]
PACKAGES = {"pytest": "pytest", "mini": "mini-swe-agent==2.4.6", "aider": "aider-chat==0.86.2"}
CODEX = "@openai/codex@0.177.3"


@dataclass
class Agent:
    command: list[str]
    script: list[Reply]
    variables: dict[str, str]
    home_files: dict[str, str] = field(default_factory=dict)


def install(tools: Path) -> None:
    for name, package in PACKAGES.items():
        if not (tools / name / "bin" / name).exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", tools / name], check=True)
            subprocess.run([tools / name / "bin/pip", "install", "--quiet", package], check=True)
    if not (tools / "codex/node_modules/.bin/codex").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", tools / "codex", CODEX], check=True)


def patchproof(program: Path, tools: Path, project: Path, url: str) -> Agent:
    script: list[Reply] = [
        ("read_file", {"path": "calc.py"}),
        ("submit_plan", {"summary": "It subtracts.", "steps": ["Add"]}),
        ("str_replace_in_file", {"path": "calc.py", "old_str": "a - b", "new_str": "a + b"}),
        ("run_tests", {}),
        ("finish_step", {"summary": "Done."}),
        ("submit_review", {"verdict": "APPROVED", "feedback": "", "title": "Add", "summary": "It subtracted."}),
    ]
    # The peers are given pytest ready to use, so it is too.
    environment = f"{json.dumps(str(project))} = {json.dumps(str(tools / 'pytest'))}"
    settings = f"[discovery]\nenabled = false\n[environments]\n{environment}\n"
    command = [str(program), "run", "--issue-file", str(project.parent / "issue.md"), "--model", "local/scripted"]
    return Agent(command, script, {"LLM_BASE_URL": url}, {".config/patchproof/config.toml": settings})


def codex(tools: Path, url: str) -> Agent:
    settings = f"""model = "scripted"
        model_provider = "own"
        check_for_update_on_startup = false
        analytics.enabled = false
        features.plugins = false
        model_providers.own = {{ name = "own", base_url = "{url}", wire_api = "responses" }}"""
    command = [str(tools / "codex/node_modules/.bin/codex"), "exec", "--sandbox", "workspace-write", TASK]
    calls: list[Reply] = [("exec_command", {"cmd": line, "login": False}) for line in SHELL_LINES]
    return Agent(command, [*calls, "Done."], {}, {".codex/config.toml": settings})


def offline_litellm(url: str) -> dict[str, str]:
    return {"OPENAI_API_BASE": url, "OPENAI_API_KEY": "none", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}


def mini_swe_agent(tools: Path, url: str) -> Agent:
    command = [str(tools / "mini/bin/mini"), "--yolo", "--exit-immediately", "--model=openai/gpt-4o", "--task", TASK]
    lines = [*SHELL_LINES, "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
    variables = {**offline_litellm(url), "MSWEA_CONFIGURED": "true", "MSWEA_COST_TRACKING": "ignore_errors"}
    return Agent(command, [("bash", {"command": line}) for line in lines], variables)


def aider(tools: Path, url: str) -> Agent:
    flags = "--model=openai/gpt-4o --yes-always --no-check-update --no-analytics --no-auto-commits --auto-test"
    command = [str(tools / "aider/bin/aider"), *flags.split(), "--test-cmd", PYTEST, "--message", TASK, "calc.py"]
    edit = "calc.py\n```python\n<<<<<<< SEARCH\n    return a - b\n=======\n    return a + b\n>>>>>>> REPLACE\n```\n"
    return Agent(command, [edit], offline_litellm(url))
