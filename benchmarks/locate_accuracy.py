"""Measures how often `patchproof locate` ranks all the files that a real fix changed near the top."""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Json = dict[str, Any]
CUTS = (1, 5, 10)
# Enough for fit_weights.py to see the files that compete with the right ones.
TOP = 150


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="SWE-bench instances with `gold_files`, one a line")
    parser.add_argument("--clones", required=True, help="where each repository is, such as clones/{owner}/{name}")
    parser.add_argument("--patchproof", default="target/release/patchproof")
    parser.add_argument("--home", type=Path, help="keep the index here [default: a temporary folder]")
    parser.add_argument("--rankings", type=Path, help="write each ranking here, for fit_weights.py")
    return parser.parse_args()


def locate(instance: Json, options: argparse.Namespace, home: Path) -> list[Json]:
    owner, name = instance["repo"].split("/")
    command = [options.patchproof, "locate", "--json", "--explain", "--issue-file", "/dev/stdin", "--top", str(TOP)]
    command += ["--path", options.clones.format(owner=owner, name=name), "--rev", instance["base_commit"]]
    issue = instance["problem_statement"].encode()
    done = subprocess.run(command, input=issue, env={"PATCHPROOF_HOME": str(home)}, capture_output=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{instance['instance_id']}: {done.stderr.decode()}")
    files: list[Json] = json.loads(done.stdout)["files"]
    return files


def changed_lines(patch: str) -> dict[str, set[int]]:
    """For each file, the old lines that the patch removes or inserts after."""
    changed: dict[str, set[int]] = defaultdict(set)
    path, number = "", 0
    for line in patch.split("\n"):
        if line.startswith("--- a/"):
            path = line.removeprefix("--- a/").rstrip()
        elif hunk := re.match(r"@@ -(\d+)", line):
            number = int(hunk[1]) - 1
        elif line.startswith((" ", "-", "+")) and not line.startswith("+++ "):
            number += line[0] != "+"
            if line[0] != " ":
                changed[path].add(number)
    return changed


def hits(instance: Json, files: list[Json]) -> list[bool]:
    paths, changed = [file["path"] for file in files], changed_lines(instance["patch"])
    in_symbol = any(
        symbol["start_line"] <= line <= symbol["end_line"]
        for file in files[:5]
        for symbol in file["symbols"]
        for line in changed[file["path"]]
    )
    return [set(instance["gold_files"]) <= set(paths[:cut]) for cut in CUTS] + [in_symbol]


def print_row(label: str, results: list[list[bool]]) -> None:
    shares = (f"{100 * sum(column) / len(results):8.1f}" for column in zip(*results, strict=True))
    print(f"{label:32}{len(results):5}", *shares)


def main() -> None:
    options, rankings = arguments(), []
    print(f"{'':32}{'n':>5}", *(f"{heading:>8}" for heading in [*(f"Acc@{cut}" for cut in CUTS), "symbol"]))
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(os.cpu_count()) as pool:
        home = (options.home or Path(temporary)).resolve()
        for data in options.data:
            instances = [json.loads(line) for line in data.read_bytes().splitlines() if line.strip()]
            by_repository = defaultdict(list)
            for instance, files in zip(
                instances, pool.map(lambda each: locate(each, options, home), instances), strict=True
            ):
                by_repository[instance["repo"]].append(hits(instance, files))
                known = {key: instance[key] for key in ("instance_id", "repo", "gold_files")}
                rankings.append({"set": data.name, **known, "files": files})
            for repository, results in sorted(by_repository.items()):
                print_row(f"  {repository}", results)
            print_row(data.name, [result for results in by_repository.values() for result in results])
    if options.rankings:
        options.rankings.write_text("".join(json.dumps(ranking) + "\n" for ranking in rankings))


if __name__ == "__main__":
    main()
