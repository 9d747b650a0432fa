"""Runs one small job in Patchproof and three other agents, against a model with no latency and with no network."""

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
from locate_speed import git, make_repository
from meter import Reading, measure
from scripted_model import Model, Reply, fixed_bytes, repeated_share

COLUMNS = ["overhead s", "first req s", "peak MiB", "whole CPU s", "whole wall s", "test runs", "prompt kB"]
LONG_RUN = 30


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patchproof", type=Path, default=Path("target/release/patchproof"))
    parser.add_argument("--tools", type=Path, default=Path("target/peers"), help="where the peers get installed")
    parser.add_argument("--runs", type=int, default=5, help="warm runs, after one cold one")
    parser.add_argument("--only", nargs="+", help="the agents to run")
    parser.add_argument("--sandbox", default="auto", help="Patchproof's")
    parser.add_argument("--tree", type=Path, help="a large source release, to time the private copy and the trees")
    parser.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def raise_loopback() -> None:
    set_flags, up_and_running = 0x8914, 0x41
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up_and_running))


def put(folder: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


class Bench:
    def __init__(self, work: Path, tools: Path) -> None:
        self.work, self.project, self.model = work, work / "project", Model()
        self.path = f"{tools}/pytest/bin:{os.environ['PATH']}"
        put(work / "sources", agents.PROJECT)
        put(work, {"issue.md": agents.TASK})
        make_repository(work / "sources", self.project, 1)

    def run(self, name: str, agent: Agent) -> Reading:
        put(self.work / name, agent.home_files)
        self.model.play(agent.script)
        variables = {"PATH": self.path, "HOME": str(self.work / name), "LANG": "C.UTF-8", **agent.variables}
        (self.work / name).mkdir(exist_ok=True)
        reading = measure(agent.command, self.project, variables)
        # Patchproof leaves the checkout alone, and exits with 0 only for a verified patch.
        is_fixed = name == "patchproof" or "a + b" in (self.project / "calc.py").read_text()
        if not (is_fixed and reading.tests and len(self.model.requests) == len(agent.script)):
            raise SystemExit(f"{name} did not do the job: {reading.output[-3000:]}")
        git(self.project, "checkout", "--quiet", ".")
        return reading

    def figures(self, name: str, agent: Agent) -> list[float]:
        run = self.run(name, agent)
        first, prompt = self.model.times[0] - run.started, fixed_bytes(self.model.requests[0]) / 1000
        return [run.cpu - sum(run.tests), first, run.peak_mib, run.cpu, run.wall, len(run.tests), prompt]

    def share_in_long_run(self, agent: Agent) -> float:
        """Each added turn brings about 2 kB that the model has not seen."""
        added = range(LONG_RUN - len(agent.script))
        looks: list[Reply] = [("run_command", {"command": f"seq {turn}0000 {turn}0300"}) for turn in added]
        self.run("patchproof", dataclasses.replace(agent, script=[*looks, *agent.script]))
        return repeated_share(self.model.requests)

    def verify_in(self, tree: Path, program: Path, runs: int) -> list[float]:
        """The wall seconds of a whole `verify` whose test command does next to nothing."""
        sources, clone = self.work / "large-sources", self.work / "large"
        shutil.copytree(tree, sources, symlinks=True)
        put(sources, {"patchproof.toml": 'runner = "command"\ntest = "sh tests/check.sh"\n', "tests/check.sh": ":\n"})
        make_repository(sources, clone, 1)
        put(clone, {"tests/check.sh": "test -e fixed\n", "fixed": ""})
        git(clone, "add", "--all")
        git(clone, "commit", "--quiet", "--message=Fix")
        command = [str(program), "verify", "--base", "HEAD~1", "--head", "HEAD"]
        variables = {"PATH": self.path, "HOME": str(self.work / "patchproof")}
        return [measure(command, clone, variables).wall for _ in range(runs + 1)]


def show(label: str, figures: list[float]) -> None:
    print(f"{label:22}" + "".join(f"{figure:13.3f}" for figure in figures), flush=True)


def main() -> None:
    options = arguments()
    tools, program = options.tools.resolve(), options.patchproof.resolve()
    if not options.offline:
        agents.install(tools)
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", sys.executable, *sys.argv, "--offline"])
    raise_loopback()
    with tempfile.TemporaryDirectory(dir=tools) as temporary:
        bench = Bench(Path(temporary), tools)
        url = bench.model.url
        field = {
            "patchproof": agents.patchproof(program, tools, bench.project, url),
            "codex": agents.codex(tools, url),
            "mini-swe-agent": agents.mini_swe_agent(tools, url),
            "aider": agents.aider(tools, url),
        }
        field["patchproof"].command += ["--sandbox", options.sandbox]
        print(" " * 22 + "".join(f"{column:>13}" for column in COLUMNS))
        for name in options.only or field:
            cold, *warm = (bench.figures(name, field[name]) for _ in range(options.runs + 1))
            show(f"{name}, cold", cold)
            show(f"{name}, warm", [statistics.median(column) for column in zip(*warm, strict=True)])
        share = bench.share_in_long_run(field["patchproof"])
        print(f"Of the input of Patchproof's {LONG_RUN}-turn run, {share:.1%} repeats an earlier request's prefix.")
        if options.tree:
            first, *later = bench.verify_in(options.tree, program, options.runs)
            print(f"verify on {options.tree.name}: {first:.2f} s cold, {statistics.median(later):.2f} s warm.")


if __name__ == "__main__":
    main()
