"""Makes the git repositories that the benchmarks run in."""

import shutil
import subprocess
from pathlib import Path

GIT_SETTINGS = ["user.name=Benchmark", "user.email=benchmark@localhost", "gc.auto=0"]


def git(repository: Path, *arguments: str) -> None:
    """Runs git with a fixed author, and without garbage collection in the background."""
    command = ["git"]
    for setting in GIT_SETTINGS:
        command += ["-c", setting]
    subprocess.run([*command, *arguments], cwd=repository, check=True, stdout=subprocess.DEVNULL)


def make_repository(tree: Path, repository: Path, copies: int = 1) -> None:
    """Commits `copies` copies of `tree` to a new repository, and packs it as a clone would be."""
    if copies == 1:
        copy_tree(tree, repository)
    else:
        for number in range(copies):
            name = f"copy{number}"
            copy_tree(tree, repository / name)
            # This keeps the copies from having files with the same contents.
            append_to_each_file(repository / name, f"\n# {name}\n")
    git(repository, "init", "--quiet")
    git(repository, "add", "--all", "--force")
    git(repository, "commit", "--quiet", "--message=Release")
    git(repository, "repack", "-a", "-d", "--quiet")


def copy_tree(tree: Path, destination: Path) -> None:
    shutil.copytree(tree, destination, symlinks=True, ignore=shutil.ignore_patterns(".git"))


def append_to_each_file(folder: Path, text: str) -> None:
    for path in folder.rglob("*"):
        if path.is_file() and not path.is_symlink():
            with path.open("a") as file:
                file.write(text)
