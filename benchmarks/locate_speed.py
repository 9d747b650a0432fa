"""Times `patchproof locate` on a source tree, side by side with ripgrep and aider's repository
map."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from repositories import git, make_repository

LARGE_TREE_COPIES = 10
MAX_AIDER_RUNS = 2
AIDER_ARGUMENTS = [
    "--show-repo-map",
    "--model",
    "gpt-4o",
    "--no-check-update",
    "--no-analytics",
    "--no-show-model-warnings",
    "--no-gitignore",
    "--yes",
]


@dataclass
class Sample:
    """What one run of a command used."""

    wall_seconds: float
    peak_mib: float


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, help="an unpacked source release")
    parser.add_argument(
        "issues",
        type=Path,
        help="SWE-bench instances, of which only the issues' texts are used",
    )
    parser.add_argument("--patchproof", type=Path, default=Path("target/release/patchproof"))
    parser.add_argument(
        "--aider",
        type=Path,
        help="aider's executable, to measure that too, with no network",
    )
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument(
        "--no-scaling",
        action="store_true",
        help=f"leave out the tree of {LARGE_TREE_COPIES} times the size",
    )
    parser.add_argument("--embeddings", nargs=2, metavar=("NAME", "URL"), help="measure with this embedding model too")
    parser.add_argument("--embed-all", action="store_true", help="with --embeddings, also measure a whole index")
    return parser.parse_args()


def measure(command: list[str], folder: Path, variables: dict[str, str]) -> Sample:
    """Runs `command` in `folder`, and ends the benchmark if it fails or prints nothing."""
    start_time = time.perf_counter()
    process = subprocess.Popen(
        command,
        cwd=folder,
        env={"PATH": os.environ["PATH"], **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
    )
    output = process.stdout.read() if process.stdout else b""
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0 or not output:
        raise SystemExit(f"{command[0]} failed: {output[-2000:].decode(errors='replace')}")
    return Sample(wall_seconds=time.perf_counter() - start_time, peak_mib=usage.ru_maxrss / 1024)


def report(label: str, samples: list[Sample]) -> None:
    seconds = [sample.wall_seconds for sample in samples]
    median = statistics.median(seconds)
    spread = f"({min(seconds):.3f} to {max(seconds):.3f})"
    peak_mib = max(sample.peak_mib for sample in samples)
    print(f"{label:44}{median:8.3f} s {spread:22}{peak_mib:6.0f} MiB", flush=True)


@dataclass
class LocateTimer:
    """Times `patchproof locate`. Its index is in its home, so a new home makes a cold run."""

    program: Path
    folder: Path
    issues: list[str]
    runs: int
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def issue_file(self) -> Path:
        return self.folder / "issue.md"

    def time_each_home(self, repository: Path, prefix: str, first_issue: int = 0) -> list[Sample]:
        """Times each run with a different issue, in the home called `prefix` and its number."""
        samples = []
        for run in range(self.runs):
            samples.append(self.time_once(repository, f"{prefix}{run}", first_issue + run))
        return samples

    def time_after_commits(self, repository: Path, home: str) -> list[Sample]:
        """Times the first issue, each time after a commit to the file that ranks first for it."""
        # This untimed run leaves the first issue in the issue file.
        self.time_once(repository, home, issue_number=0)
        samples = []
        for _ in range(self.runs):
            with self.find_best_file(repository, home).open("a") as file:
                file.write("\n")
            git(repository, "commit", "--quiet", "--all", "--message=Change one file")
            samples.append(self.time_once(repository, home, issue_number=0))
        return samples

    def time_once(self, repository: Path, home: str, issue_number: int, *flags: str) -> Sample:
        # The numbers from 0 to `runs` pick issues that are spread evenly over the list.
        index = issue_number * len(self.issues) // (self.runs + 1)
        self.issue_file.write_text(self.issues[index])
        command = [str(self.program), "locate", "--issue-file", str(self.issue_file), *flags]
        return measure(command, repository, self.environment(home))

    def find_best_file(self, repository: Path, home: str) -> Path:
        command = [str(self.program), "locate", "--json", "--issue-file", str(self.issue_file)]
        output = subprocess.check_output(command, cwd=repository, env=self.environment(home))
        path: str = json.loads(output)["files"][0]["path"]
        return repository / path

    def environment(self, home: str) -> dict[str, str]:
        return {"PATCHPROOF_HOME": str(self.folder / home), **self.variables}


def report_ripgrep(repository: Path, runs: int) -> None:
    command = ["rg", "--count", "import", "."]
    report("ripgrep, one scan", [measure(command, repository, {}) for _ in range(runs)])


def report_locate(timer: LocateTimer, repository: Path) -> None:
    # The first line fills the homes, and the later ones use them again.
    report("locate, cold", timer.time_each_home(repository, "home"))
    report("locate, warm, the same issue", timer.time_each_home(repository, "home"))
    report("locate, warm, another issue", timer.time_each_home(repository, "home", first_issue=1))
    report("locate, after a commit to the best file", timer.time_after_commits(repository, "home0"))


def report_locate_in_large_tree(timer: LocateTimer, repository: Path) -> None:
    size = f"{LARGE_TREE_COPIES} times the tree"
    report(f"locate, cold, {size}", timer.time_each_home(repository, "large"))
    report(f"locate, warm, {size}", timer.time_each_home(repository, "large"))


def report_embeddings(timer: LocateTimer, repository: Path, options: argparse.Namespace) -> None:
    """The homes must have their words indexed already, so that only the vectors are new."""
    model, url = options.embeddings
    timer = replace(timer, variables={"EMBEDDING_MODEL": f"local/{model}", "EMBEDDING_BASE_URL": url})
    report("locate, with no vectors yet", timer.time_each_home(repository, "home"))
    if options.embed_all:
        report("locate, embedding the rest", [timer.time_once(repository, "home0", 0, "--embed-all")])
        report("locate, with all vectors", [timer.time_once(repository, "home0", run) for run in range(timer.runs)])


def report_aider(program: Path, repository: Path, folder: Path, runs: int) -> None:
    command = ["unshare", "--map-root-user", "--net", str(program), *AIDER_ARGUMENTS]
    samples = []
    for run in range(min(runs, MAX_AIDER_RUNS)):
        for cache in repository.glob(".aider.tags.cache*"):
            shutil.rmtree(cache)
        variables = {
            "HOME": str(folder / f"aider{run}"),
            "OPENAI_API_KEY": "none",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
            "TQDM_DISABLE": "1",
        }
        samples.append(measure(command, repository, variables))
    report("aider's map, cold", samples)


def main() -> None:
    options = parse_arguments()
    lines = options.issues.read_bytes().splitlines()
    issues = [json.loads(line)["problem_statement"] for line in lines]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        timer = LocateTimer(options.patchproof.resolve(), folder, issues, options.runs)

        repository = folder / "small"
        make_repository(options.tree, repository)
        report_ripgrep(repository, options.runs)
        report_locate(timer, repository)
        if options.embeddings:
            report_embeddings(timer, repository, options)
        if options.aider:
            report_aider(options.aider.absolute(), repository, folder, options.runs)

        if not options.no_scaling:
            large_repository = folder / "large"
            make_repository(options.tree, large_repository, LARGE_TREE_COPIES)
            report_locate_in_large_tree(timer, large_repository)


if __name__ == "__main__":
    main()
