"""Times `patchproof verify` on made-up repositories of growing size, to show how its time grows
with the number of tests, repeated titles, renames and projects."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from meter import children_cpu_seconds
from repositories import git

# Each kind of repository is measured at these shares of its full size.
SIZE_DIVISORS = (4, 2, 1)

# This prints the results in the file `results`, and then that of one test which needs the fix.
CHECK_SCRIPT = """\
cat results
if grep -q right answer; then echo ok - answer; else echo not ok - answer; exit 1; fi
"""


@dataclass
class Change:
    """The files of a repository's base, and those that the patch writes over them."""

    base: dict[str, str]
    patch: dict[str, str]


def scripted_project(folder: str, titles: list[str]) -> Change:
    """Returns a project whose tests take no time, so that only Patchproof's own time is left."""
    results = [f"1..{len(titles) + 1}", *(f"ok - {title}" for title in titles)]
    base = {
        f"{folder}check.sh": CHECK_SCRIPT,
        f"{folder}results": "\n".join(results) + "\n",
        f"{folder}answer": "wrong\n",
    }
    return Change(base, {f"{folder}answer": "right\n"})


def distinct_titles(count: int) -> Change:
    change = scripted_project("", [f"test {number}" for number in range(count)])
    change.base["patchproof.toml"] = "test = 'sh check.sh'\n"
    return change


def repeated_titles(count: int) -> Change:
    change = scripted_project("", ["the same"] * count)
    change.base["patchproof.toml"] = "test = 'sh check.sh'\n"
    return change


def renames(count: int) -> Change:
    """Renames a function and each of its tests, which are spread over files of 500."""

    def files(function: str) -> dict[str, str]:
        sources = {"calc.py": f"def {function}(a, b):\n    return a + b\n"}
        for number in range(count):
            path = f"test_calc_{number // 500}.py"
            sources.setdefault(path, "import unittest, calc\nclass Calc(unittest.TestCase):\n")
            check = f"self.assertEqual(calc.{function}({number}, 1), {number + 1})"
            sources[path] += f"    def test_{function}_{number}(self): {check}\n"
        return sources

    return Change(files("add"), files("plus"))


def projects(count: int) -> Change:
    change = Change({"patchproof.toml": ""}, {})
    for number in range(count):
        project = scripted_project(f"part{number}/", ["steady"])
        change.base.update(project.base)
        change.patch.update(project.patch)
        change.base["patchproof.toml"] += f"[projects.part{number}]\ntest = 'sh check.sh'\n"
    return change


def commit(repository: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = repository / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    git(repository, "add", "--all")
    git(repository, "commit", "--quiet", "--message=Change the project")


def time_verify(patchproof: Path, folder: Path, change: Change) -> float:
    """Returns the CPU seconds that `verify` takes itself. The sandbox orphans the tests, so they do not count."""
    repository = Path(tempfile.mkdtemp(dir=folder))
    git(repository, "init", "--quiet")
    commit(repository, change.base)
    commit(repository, change.patch)

    command = [str(patchproof), "verify", "--base", "HEAD~1", "--head", "HEAD", "--json"]
    variables = {"PATH": os.environ["PATH"], "PATCHPROOF_HOME": str(folder / "home")}
    variables["HOME"] = os.environ["HOME"]
    start_seconds = children_cpu_seconds()
    finished = subprocess.run(command, cwd=repository, env=variables, capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise SystemExit(f"the change was not verified: {finished.stderr[-3000:]}")
    return children_cpu_seconds() - start_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patchproof", type=Path, default=Path("target/release/patchproof"))
    parser.add_argument("--tests", type=int, default=50_000)
    parser.add_argument("--projects", type=int, default=50)
    options = parser.parse_args()
    patchproof = options.patchproof.resolve()

    kinds: list[tuple[Callable[[int], Change], int]] = [
        (distinct_titles, options.tests),
        (repeated_titles, options.tests),
        (renames, options.tests),
        (projects, options.projects),
    ]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for make_change, full_size in kinds:
            # This compiles the plugins, which would otherwise count towards the smallest size.
            time_verify(patchproof, folder, make_change(1))
            for divisor in SIZE_DIVISORS:
                size = full_size // divisor
                seconds = time_verify(patchproof, folder, make_change(size))
                name = make_change.__name__.replace("_", " ")
                print(f"{size} {name}: {seconds:.1f} CPU s", flush=True)


if __name__ == "__main__":
    main()
