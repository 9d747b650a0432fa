"""Times `patchproof locate` on a source tree, side by side with ripgrep and aider's repository map."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

Measure = tuple[float, float]
COPIES = 10
AIDER = "--show-repo-map --model gpt-4o --no-check-update --no-analytics --no-show-model-warnings --no-gitignore --yes"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, help="an unpacked source release")
    parser.add_argument("issues", type=Path, help="SWE-bench instances, of which only the issues' texts are used")
    parser.add_argument("--patchproof", type=Path, default=Path("target/release/patchproof"))
    parser.add_argument("--aider", type=Path, help="aider's executable, to measure that too, with no network")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--no-scaling", action="store_true", help=f"leave out the tree of {COPIES} times the size")
    return parser.parse_args()


def measure(command: list[str], folder: Path, variables: dict[str, str]) -> Measure:
    """Wall seconds and peak MiB."""
    started = time.perf_counter()
    environment = {"PATH": os.environ["PATH"], **variables}
    process = subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    output = process.stdout.read() if process.stdout else b""
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0 or not output:
        raise SystemExit(f"{command[0]} failed: {output[-2000:].decode(errors='replace')}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def report(label: str, runs: int, once: Callable[[int], Measure]) -> None:
    seconds, mebibytes = zip(*map(once, range(runs)), strict=True)
    spread = f"({min(seconds):.3f} to {max(seconds):.3f})"
    print(f"{label:44}{statistics.median(seconds):8.3f} s {spread:22}{max(mebibytes):6.0f} MiB", flush=True)


def git(folder: Path, *words: str) -> None:
    settings = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@localhost", "-c", "gc.auto=0"]
    subprocess.run(["git", *settings, *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def make_repository(tree: Path, folder: Path, copies: int) -> None:
    """Packed, as a clone is. With several copies, each of their files gets a line of its own."""
    for copy in range(copies):
        place = folder / f"copy{copy}" if copies > 1 else folder
        shutil.copytree(tree, place, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        for file in (path for path in place.rglob("*") if copies > 1 and path.is_file() and not path.is_symlink()):
            with file.open("a") as contents:
                contents.write(f"\n# copy{copy}\n")
    git(folder, "init", "--quiet")
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--quiet", "--message=Release")
    git(folder, "repack", "-a", "-d", "--quiet")


def main() -> None:
    options = arguments()
    issues = [json.loads(line)["problem_statement"] for line in options.issues.read_bytes().splitlines()]
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        small, large, runs = work / "small", work / "large", options.runs

        def locate(repository: Path, home: str, issue: int) -> Measure:
            (work / "issue.md").write_text(issues[issue * len(issues) // (runs + 1)])
            command = [str(options.patchproof.resolve()), "locate", "--issue-file", str(work / "issue.md")]
            return measure(command, repository, {"PATCHPROOF_HOME": str(work / home)})

        def after_commit(_: int) -> Measure:
            command = [str(options.patchproof.resolve()), "locate", "--json", "--issue-file", str(work / "issue.md")]
            listed = subprocess.check_output(command, cwd=small, env={"PATCHPROOF_HOME": str(work / "home0")})
            with (small / json.loads(listed)["files"][0]["path"]).open("a") as best:
                best.write("\n")
            git(small, "commit", "--quiet", "--all", "--message=Change one file")
            return locate(small, "home0", 0)

        def aider(run: int) -> Measure:
            for cache in small.glob(".aider.tags.cache*"):
                shutil.rmtree(cache)
            command = ["unshare", "--map-root-user", "--net", str(options.aider.absolute()), *AIDER.split()]
            variables = {"HOME": str(work / f"aider{run}"), "OPENAI_API_KEY": "none"}
            return measure(command, small, {**variables, "LITELLM_LOCAL_MODEL_COST_MAP": "True", "TQDM_DISABLE": "1"})

        make_repository(options.tree, small, 1)
        report("ripgrep, one scan", runs, lambda _: measure(["rg", "--count", "import", "."], small, {}))
        report("locate, cold", runs, lambda run: locate(small, f"home{run}", run))
        report("locate, warm, the same issue", runs, lambda run: locate(small, f"home{run}", run))
        report("locate, warm, another issue", runs, lambda run: locate(small, f"home{run}", run + 1))
        locate(small, "home0", 0)
        report("locate, after a commit to the best file", runs, after_commit)
        if options.aider:
            report("aider's map, cold", min(runs, 2), aider)
        if not options.no_scaling:
            make_repository(options.tree, large, COPIES)
            report(f"locate, cold, {COPIES} times the tree", runs, lambda run: locate(large, f"large{run}", run))
            report(f"locate, warm, {COPIES} times the tree", runs, lambda run: locate(large, f"large{run}", run))


if __name__ == "__main__":
    main()
