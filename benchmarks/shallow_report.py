"""Sums up the results of `shallow_fixes.py` as Markdown."""

import argparse
import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scripted_model import Json


@dataclass
class Patch:
    """What `verify --mutants` and `run --challenge` made of one patch."""

    verified: Json
    run: Json | None


def has_new_check_message(patch: Patch) -> bool:
    notes = patch.verified["evidence"].get("check_notes", [])
    return any("reports something new" in note for note in notes)


def has_survivor(patch: Patch) -> bool:
    return any(not mutant["killed"] for mutant in patch.verified["evidence"]["mutants"])


def has_echo(patch: Patch) -> bool:
    return bool(patch.verified["evidence"]["echoes"])


def fails_challenge(patch: Patch) -> bool:
    if patch.run is None:
        return False
    return any(test["status"] == "failed" for test in patch.run["evidence"]["challenge"])


def fails_review(patch: Patch) -> bool:
    if patch.run is None:
        return False
    reviews = [event["review"] for event in patch.run["events"] if event["event"] == "reviewed"]
    return any(review["verdict"] == "NEEDS_WORK" for review in reviews)


WITHOUT_MODEL = [has_new_check_message, has_survivor, has_echo]
# A row counts the patches that any of its measures flags.
ROWS: dict[str, list[Callable[[Patch], bool]]] = {
    "A check reports something new": [has_new_check_message],
    "A mutant survives": [has_survivor],
    "An echo": [has_echo],
    "Any of those three": [*WITHOUT_MODEL],
    "A challenge test fails": [fails_challenge],
    "The review asks for more work": [fails_review],
    "An echo, or a failed challenge test": [has_echo, fails_challenge],
    "Any measure": [*WITHOUT_MODEL, fails_challenge, fails_review],
}


def read_patch(folder: Path, name: str) -> Patch:
    run = folder / f"{name}-run.json"
    return Patch(
        verified=json.loads((folder / f"{name}.json").read_text()),
        run=json.loads(run.read_text()) if run.exists() else None,
    )


def mutant_and_suite_seconds(patch: Patch) -> tuple[float, float]:
    """Returns the time of all runs for mutants, and that of the first run of each suite on after."""
    mutant_seconds = 0.0
    suite_seconds: dict[str, float] = {}
    for event in patch.verified["events"]:
        run = event.get("progress", {})
        if run.get("kind") != "tested":
            continue
        if run["tree"] == "mutant" or run["scope"] == "the tests for mutants":
            mutant_seconds += run["seconds"]
        elif run["tree"] == "after":
            suite_seconds.setdefault(run["project"], run["seconds"])
    return mutant_seconds, sum(suite_seconds.values())


def print_flags(shallow: list[Patch], upstream: list[Patch]) -> None:
    print(f"| Measure | Of {len(shallow)} shallow patches | Of {len(upstream)} upstream fixes |")
    print("|---|---|---|")
    for title, measures in ROWS.items():
        cells = [title]
        for patches in (shallow, upstream):
            count = sum(any(measure(patch) for measure in measures) for patch in patches)
            cells.append(f"{count} ({count / len(patches):.0%})")
        print("|", " | ".join(cells), "|")

    missing = sum(patch.run is None for patch in shallow + upstream)
    if missing:
        print(f"\n{missing} patches have had no challenge and no review.")


def print_cost(patches: list[Patch]) -> None:
    times = [mutant_and_suite_seconds(patch) for patch in patches]
    ratios = [mutant_seconds / suite_seconds for mutant_seconds, suite_seconds in times]
    seconds = statistics.median(mutant_seconds for mutant_seconds, _ in times)
    evidence = [patch.verified["evidence"] for patch in patches]
    tried = sum(len(each["mutants"]) for each in evidence)
    left_out = sum(each["mutants_left_out"] for each in evidence)
    print(
        f"\nOn the upstream fixes, mutants took {statistics.median(ratios):.2f} suites or",
        f"{seconds:.1f} s at the median, and {max(ratios):.1f} suites at most.",
        f"{tried} were tried, and {left_out} left out.",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder that shallow_fixes.py wrote")
    options = parser.parse_args()

    shallow = []
    upstream = []
    for decision in sorted(options.out.glob("*/kept.json")):
        upstream.append(read_patch(decision.parent, "upstream"))
        if json.loads(decision.read_text()):
            shallow.append(read_patch(decision.parent, "shallow"))
    print_flags(shallow, upstream)
    print_cost(upstream)


if __name__ == "__main__":
    main()
