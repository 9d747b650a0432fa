"""Reads the instances of the benchmark of shallow fixes, and applies their patches in memory."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Instance:
    """An issue in SWE-bench's format, with the clone that has its base."""

    name: str
    issue: str
    clone: Path
    base: str
    upstream_fix: str
    upstream_tests: str


@dataclass
class PatchPart:
    """A diff, without the files in `excluded_paths`."""

    diff: str
    excluded_paths: tuple[str, ...] = ()


def read_instances(data: Path, clones: Path) -> list[Instance]:
    instances = []
    with data.open(encoding="utf-8") as lines:
        for line in lines:
            fields = json.loads(line)
            instance = Instance(
                name=fields["instance_id"],
                issue=fields["problem_statement"],
                clone=clones / fields["repo"].split("/")[1],
                base=fields["base_commit"],
                upstream_fix=fields["patch"],
                upstream_tests=fields["test_patch"],
            )
            instances.append(instance)
    return instances


def patched_tree(instance: Instance, *parts: PatchPart) -> str:
    """Returns the id of the base's tree with all of `parts` applied. No checkout is touched."""
    with tempfile.TemporaryDirectory() as folder:
        index = Path(folder, "index")
        git(instance, "read-tree", instance.base, index=index)
        for part in parts:
            exclusions = [f"--exclude={path}" for path in part.excluded_paths]
            git(instance, "apply", "--cached", *exclusions, stdin=part.diff, index=index)
        return git(instance, "write-tree", index=index).strip()


def diff_from_base(instance: Instance, tree: str) -> str:
    return git(instance, "diff", "--binary", instance.base, tree)


def changed_files(instance: Instance, tree: str) -> dict[str, str | None]:
    """Returns the new text of each file that differs from the base, or None if it is deleted."""
    listing = git(instance, "diff", "--name-status", "--no-renames", instance.base, tree)
    files: dict[str, str | None] = {}
    for line in listing.splitlines():
        status, path = line.split("\t")
        files[path] = None if status == "D" else git(instance, "show", f"{tree}:{path}")
    return files


def git(instance: Instance, *arguments: str, stdin: str = "", index: Path | None = None) -> str:
    environment = dict(os.environ)
    if index is not None:
        environment["GIT_INDEX_FILE"] = str(index)
    # The pipes carry bytes, because text mode would change the ends of lines.
    output = subprocess.check_output(["git", *arguments], cwd=instance.clone, env=environment, input=stdin.encode())
    return output.decode()
