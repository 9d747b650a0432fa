"""Runs one small job in Patchproof and three other agents, against a model with no latency and
with no network."""

import argparse
import dataclasses
import fcntl
import os
import shutil
import socket
import statistics
import struct
import sys
import tempfile
from pathlib import Path

import agents
from agents import Agent
from meter import Measurement, measure
from prompt_size import fixed_prompt_bytes, repeated_share
from repositories import git, make_repository
from scripted_model import ScriptedModel, ToolCall

COLUMNS = [
    "overhead s",
    "first req s",
    "peak MiB",
    "whole CPU s",
    "whole wall s",
    "test runs",
    "prompt kB",
]
LONG_RUN_TURNS = 30

# These come from Linux's headers.
SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1
IFF_RUNNING = 0x40


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patchproof", type=Path, default=Path("target/release/patchproof"))
    parser.add_argument(
        "--tools",
        type=Path,
        default=Path("target/peers"),
        help="where the peers get installed",
    )
    parser.add_argument("--runs", type=int, default=5, help="warm runs, after one cold one")
    parser.add_argument("--only", nargs="+", help="the agents to run")
    parser.add_argument("--sandbox", default="auto", help="Patchproof's")
    parser.add_argument(
        "--tree",
        type=Path,
        help="a large source release, to time the private copy and the trees",
    )
    # The script passes this to itself, once it has no network.
    parser.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def restart_without_network() -> None:
    """Replaces this process with the same script in a new network namespace."""
    unshare = ["unshare", "--map-root-user", "--net"]
    os.execvp("unshare", [*unshare, sys.executable, *sys.argv, "--offline"])


def enable_loopback() -> None:
    """Brings up the loopback interface, which is down in a new network namespace."""
    interface_request = struct.pack("16sH22x", b"lo", IFF_UP | IFF_RUNNING)
    with socket.socket() as control_socket:
        fcntl.ioctl(control_socket, SIOCSIFFLAGS, interface_request)


def write_files(folder: Path, files: dict[str, str]) -> None:
    for relative_path, text in files.items():
        path = folder / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


class Workspace:
    """A folder with the project and a home for each agent, and the model that the agents share."""

    def __init__(self, folder: Path, tools: Path) -> None:
        self.folder = folder
        self.project = folder / "project"
        self.model = ScriptedModel()
        self.search_path = f"{tools}/pytest/bin:{os.environ['PATH']}"
        write_files(folder / "sources", agents.PROJECT_FILES)
        write_files(folder, {"issue.md": agents.TASK})
        make_repository(folder / "sources", self.project)

    def run_agent(self, name: str, agent: Agent) -> Measurement:
        """Has the agent do the job, checks that it did, and restores the project."""
        home = self.folder / name
        home.mkdir(exist_ok=True)
        write_files(home, agent.home_files)
        self.model.start_script(agent.script)
        environment = {
            "PATH": self.search_path,
            "HOME": str(home),
            "LANG": "C.UTF-8",
            **agent.environment,
        }
        measurement = measure(agent.command, self.project, environment)

        # Patchproof leaves the checkout alone, and exits with 0 only for a verified patch.
        is_fixed = name == "patchproof" or "a + b" in (self.project / "calc.py").read_text()
        ran_tests = len(measurement.test_cpu_seconds) > 0
        used_whole_script = len(self.model.requests) == len(agent.script)
        if not (is_fixed and ran_tests and used_whole_script):
            raise SystemExit(f"{name} did not do the job: {measurement.output[-3000:]}")
        git(self.project, "checkout", "--quiet", ".")
        return measurement

    def measure_row(self, name: str, agent: Agent) -> list[float]:
        """Runs the agent once, and returns a figure for each of `COLUMNS`."""
        measurement = self.run_agent(name, agent)
        overhead_seconds = measurement.cpu_seconds - sum(measurement.test_cpu_seconds)
        first_request_seconds = self.model.request_times[0] - measurement.start_time
        prompt_kilobytes = fixed_prompt_bytes(self.model.requests[0]) / 1000
        return [
            overhead_seconds,
            first_request_seconds,
            measurement.peak_mib,
            measurement.cpu_seconds,
            measurement.wall_seconds,
            len(measurement.test_cpu_seconds),
            prompt_kilobytes,
        ]

    def repeated_share_in_long_run(self, patchproof: Agent) -> float:
        """Pads Patchproof's script to a long run, and returns the share of input that repeats."""
        added_calls = []
        for turn in range(LONG_RUN_TURNS - len(patchproof.script)):
            # This prints about 2 kB that the model has not seen.
            command = f"seq {turn}0000 {turn}0300"
            added_calls.append(ToolCall("run_command", {"command": command}))
        long_run = dataclasses.replace(patchproof, script=[*added_calls, *patchproof.script])
        self.run_agent("patchproof", long_run)
        return repeated_share(self.model.requests)

    def time_verify(self, tree: Path, program: Path, runs: int) -> list[float]:
        """Returns the wall seconds of each `verify` of a fix whose test does next to nothing."""
        sources = self.folder / "large-sources"
        shutil.copytree(tree, sources, symlinks=True)
        settings = 'runner = "command"\ntest = "sh tests/check.sh"\n'
        write_files(sources, {"patchproof.toml": settings, "tests/check.sh": ":\n"})

        repository = self.folder / "large"
        make_repository(sources, repository)
        write_files(repository, {"tests/check.sh": "test -e fixed\n", "fixed": ""})
        git(repository, "add", "--all")
        git(repository, "commit", "--quiet", "--message=Fix")

        # Without `--fresh`, every run but the first would only show the first one's evidence.
        command = [str(program), "verify", "--base", "HEAD~1", "--head", "HEAD", "--fresh"]
        environment = {"PATH": self.search_path, "HOME": str(self.folder / "patchproof")}
        return [measure(command, repository, environment).wall_seconds for _ in range(runs)]


def print_row(label: str, figures: list[float]) -> None:
    cells = "".join(f"{figure:13.3f}" for figure in figures)
    print(f"{label:22}{cells}", flush=True)


def report_agent(workspace: Workspace, name: str, agent: Agent, warm_runs: int) -> None:
    cold_row = workspace.measure_row(name, agent)
    warm_rows = [workspace.measure_row(name, agent) for _ in range(warm_runs)]
    warm_medians = [statistics.median(column) for column in zip(*warm_rows, strict=True)]
    print_row(f"{name}, cold", cold_row)
    print_row(f"{name}, warm", warm_medians)


def report_long_run(workspace: Workspace, patchproof: Agent) -> None:
    share = workspace.repeated_share_in_long_run(patchproof)
    print(
        f"Of the input of Patchproof's {LONG_RUN_TURNS}-turn run,",
        f"{share:.1%} repeats an earlier request's prefix.",
    )


def report_verify(workspace: Workspace, tree: Path, program: Path, warm_runs: int) -> None:
    cold_seconds, *warm_seconds = workspace.time_verify(tree, program, 1 + warm_runs)
    warm_median = statistics.median(warm_seconds)
    print(f"verify on {tree.name}: {cold_seconds:.2f} s cold, {warm_median:.2f} s warm.")


def main() -> None:
    options = parse_arguments()
    tools = options.tools.resolve()
    program = options.patchproof.resolve()
    if not options.offline:
        agents.install(tools)
        restart_without_network()
    enable_loopback()

    with tempfile.TemporaryDirectory(dir=tools) as temporary:
        workspace = Workspace(Path(temporary), tools)
        model_url = workspace.model.url
        patchproof = agents.patchproof(program, tools, workspace.project, model_url)
        patchproof.command += ["--sandbox", options.sandbox]
        agents_by_name = {
            "patchproof": patchproof,
            "codex": agents.codex(tools, model_url),
            "mini-swe-agent": agents.mini_swe_agent(tools, model_url),
            "aider": agents.aider(tools, model_url),
        }

        print(" " * 22 + "".join(f"{column:>13}" for column in COLUMNS))
        for name in options.only or agents_by_name:
            report_agent(workspace, name, agents_by_name[name], options.runs)
        report_long_run(workspace, patchproof)
        if options.tree:
            report_verify(workspace, options.tree, program, options.runs)


if __name__ == "__main__":
    main()
