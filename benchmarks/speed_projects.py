"""Reads the repositories that the benchmarks of `verify` are given, and times commands in them.

The input has one JSON object a line, whose keys are the fields of `Project`.
"""

import argparse
import json
import os
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from repositories import git
from scripted_model import Json


@dataclass
class Project:
    """A repository, one of its commits that fixes something, and its own commands."""

    name: str
    # This is the path of a clone, which is only read.
    clone: str
    # The parent of this commit is the base.
    fix: str
    # This is a source file that the fix changes.
    file: str
    # Each round adds this line to that file, with the round's number in place of `{number}`.
    line: str
    install: str
    test: str
    # The project's own commands get these variables, with an empty folder in place of `{folder}`.
    variables: dict[str, str] = field(default_factory=dict)


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """Returns a parser with the arguments that both benchmarks take."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("projects", type=Path, help="a file with one JSON object for each repository")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the checkouts and the logs")
    parser.add_argument("--patchproof", type=Path, default=Path("target/release/patchproof"))
    parser.add_argument("--only", nargs="+", help="the names of the repositories to run")
    return parser


def read_projects(path: Path, names: list[str] | None) -> list[Project]:
    """Returns the projects with those names, or else all."""
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    projects = [Project(**json.loads(line)) for line in lines if line.strip()]
    return [project for project in projects if not names or project.name in names]


@dataclass
class Timing:
    seconds: float
    status: int


@dataclass
class Verification:
    seconds: float
    output: Json


class Checkouts:
    """Two checkouts of a fix: one for the project's own commands, and one for Patchproof."""

    def __init__(self, project: Project, folder: Path, patchproof: Path) -> None:
        self.project = project
        self.patchproof = patchproof.resolve()
        self.folder = folder.resolve() / project.name
        self.plain = self.folder / "plain"
        self.verified = self.folder / "verified"

        self.folder.mkdir(parents=True, exist_ok=True)
        for checkout in (self.plain, self.verified):
            if not checkout.exists():
                git(self.folder, "clone", "--quiet", "--shared", "--no-checkout", project.clone, str(checkout))
            git(checkout, "checkout", "--quiet", "--force", "--detach", project.fix)
        self.fixed_text = (self.plain / project.file).read_text(encoding="utf-8")

    def write_file(self, text: str) -> None:
        """Replaces the project's source file in both checkouts."""
        for checkout in (self.plain, self.verified):
            (checkout / self.project.file).write_text(text, encoding="utf-8")

    def add_line(self) -> None:
        """Makes a one-line change that no earlier round has made, so that no cache knows it."""
        line = self.project.line.replace("{number}", str(time.time_ns() // 1_000_000))
        self.write_file(f"{self.fixed_text}{line}\n")

    def run_plain(self, command: str) -> Timing:
        """Runs one of the project's own commands, without any sandbox."""
        environment = dict(os.environ)
        for name, value in self.project.variables.items():
            environment[name] = value.replace("{folder}", str(self.folder / "tools"))
        return self.run(["sh", "-ec", command], self.plain, environment, "plain.log")

    def verify(self, *flags: str) -> Verification:
        """Verifies the working tree against the fix's parent."""
        command = [str(self.patchproof), "verify", "--base", f"{self.project.fix}~1", "--json", *flags]
        timing = self.run(command, self.verified, dict(os.environ), "verify.json")
        return Verification(timing.seconds, json.loads((self.folder / "verify.json").read_bytes()))

    def run(self, command: list[str], checkout: Path, environment: dict[str, str], output_name: str) -> Timing:
        with (self.folder / output_name).open("wb") as output, (self.folder / "errors.log").open("ab") as errors:
            start = time.perf_counter()
            process = subprocess.run(
                command, cwd=checkout, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
            )
            return Timing(time.perf_counter() - start, process.returncode)
