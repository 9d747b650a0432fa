"""Measures how often `patchproof locate` ranks all the files that a real fix changed near the
top."""

import argparse
import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# For one instance, whether the ranking succeeded in each of `COLUMNS`.
Hits = list[bool]

# Acc@k is the share of instances whose gold files, which the real fix changed, are all in the
# first k files. "symbol" is the share where a listed symbol holds a line that the fix changed.
CUTOFFS = (1, 5, 10)
COLUMNS = [*(f"Acc@{cutoff}" for cutoff in CUTOFFS), "symbol"]
FILES_SEARCHED_FOR_SYMBOL = 5
# This is enough for fit_weights.py to see the files that compete with the gold files.
RANKING_LENGTH = 150


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data",
        type=Path,
        nargs="+",
        help="SWE-bench instances with `gold_files`, one a line",
    )
    parser.add_argument(
        "--clones",
        required=True,
        help="where each repository is, such as clones/{owner}/{name}",
    )
    parser.add_argument("--patchproof", default="target/release/patchproof")
    parser.add_argument(
        "--home",
        type=Path,
        help="keep the index here [default: a temporary folder]",
    )
    parser.add_argument("--rankings", type=Path, help="write each ranking here, for fit_weights.py")
    parser.add_argument(
        "--embeddings",
        nargs=2,
        metavar=("NAME", "URL"),
        help="rank with this embedding model too, and start each issue with no vectors",
    )
    return parser.parse_args()


def read_instances(data_set: Path) -> list[Json]:
    lines = data_set.read_bytes().splitlines()
    return [json.loads(line) for line in lines if line.strip()]


def locate(instance: Json, options: argparse.Namespace, home: Path) -> list[Json]:
    """Returns the files that `patchproof locate` ranks for the instance's issue, best first."""
    owner, name = instance["repo"].split("/")
    clone = options.clones.format(owner=owner, name=name)
    command = [options.patchproof, "locate", "--json", "--explain"]
    command += ["--issue-file", "/dev/stdin", "--top", str(RANKING_LENGTH)]
    command += ["--path", clone, "--rev", instance["base_commit"]]
    environment = {"PATCHPROOF_HOME": str(home)}
    if options.embeddings:
        model, url = options.embeddings
        environment |= {"EMBEDDING_MODEL": f"local/{model}", "EMBEDDING_BASE_URL": url}
        for vectors in home.glob("cache/repositories/*/vectors-*"):
            shutil.rmtree(vectors)

    process = subprocess.run(
        command,
        input=instance["problem_statement"].encode(),
        env=environment,
        capture_output=True,
        check=False,
    )
    if process.returncode != 0 or (options.embeddings and b"warning" in process.stderr):
        raise SystemExit(f"{instance['instance_id']}: {process.stderr.decode()}")
    files: list[Json] = json.loads(process.stdout)["files"]
    return files


def changed_lines(patch: str) -> dict[str, set[int]]:
    """Returns, for each file, the old lines that the patch removes or inserts after."""
    lines_by_path: dict[str, set[int]] = defaultdict(set)
    path = ""
    old_number = 0
    for line in patch.split("\n"):
        if line.startswith("--- a/"):
            path = line.removeprefix("--- a/").rstrip()
        elif hunk_header := re.match(r"@@ -(\d+)", line):
            old_number = int(hunk_header[1]) - 1
        elif line.startswith(" "):
            old_number += 1
        elif line.startswith("-"):
            old_number += 1
            lines_by_path[path].add(old_number)
        elif line.startswith("+") and not line.startswith("+++ "):
            lines_by_path[path].add(old_number)
    return lines_by_path


def lists_changed_symbol(files: list[Json], patch: str) -> bool:
    lines_by_path = changed_lines(patch)
    for file in files[:FILES_SEARCHED_FOR_SYMBOL]:
        lines = lines_by_path[file["path"]]
        for symbol in file["symbols"]:
            if any(symbol["start_line"] <= line <= symbol["end_line"] for line in lines):
                return True
    return False


def score(instance: Json, files: list[Json]) -> Hits:
    gold_files = set(instance["gold_files"])
    paths = [file["path"] for file in files]
    file_hits = [gold_files.issubset(paths[:cutoff]) for cutoff in CUTOFFS]
    return [*file_hits, lists_changed_symbol(files, instance["patch"])]


def print_row(label: str, results: list[Hits]) -> None:
    percentages = [100 * sum(column) / len(results) for column in zip(*results, strict=True)]
    print(f"{label:32}{len(results):5}", *(f"{percentage:8.1f}" for percentage in percentages))


def report(data_set: str, instances: list[Json], rankings: list[list[Json]]) -> None:
    """Prints a row for each repository, and then one for the whole data set."""
    results_by_repository = defaultdict(list)
    for instance, files in zip(instances, rankings, strict=True):
        results_by_repository[instance["repo"]].append(score(instance, files))

    all_results = []
    for repository, results in sorted(results_by_repository.items()):
        print_row(f"  {repository}", results)
        all_results += results
    print_row(data_set, all_results)


def ranking_record(data_set: str, instance: Json, files: list[Json]) -> Json:
    """Returns one line of the file that fit_weights.py reads."""
    return {
        "set": data_set,
        "instance_id": instance["instance_id"],
        "repo": instance["repo"],
        "gold_files": instance["gold_files"],
        "files": files,
    }


def main() -> None:
    options = parse_arguments()
    records = []
    print(f"{'':32}{'n':>5}", *(f"{column:>8}" for column in COLUMNS))
    # Issues that were located at the same time would share their vectors.
    thread_count = 1 if options.embeddings else os.cpu_count()
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(thread_count) as pool:
        home = (options.home or Path(temporary)).resolve()
        locate_instance = functools.partial(locate, options=options, home=home)
        for data_set in options.data:
            instances = read_instances(data_set)
            rankings = list(pool.map(locate_instance, instances))
            report(data_set.name, instances, rankings)
            for instance, files in zip(instances, rankings, strict=True):
                records.append(ranking_record(data_set.name, instance, files))
    if options.rankings:
        options.rankings.write_text("".join(json.dumps(record) + "\n" for record in records))


if __name__ == "__main__":
    main()
