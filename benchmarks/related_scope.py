"""Times `verify --scope related`, and counts how many sabotaged fixes it catches.

It takes the same input as `verify_speed.py`, and can reuse that script's `--out` folder.
docs/speed.md describes the method.
"""

import argparse
import random
import re
from collections.abc import Iterator

from speed_projects import Checkouts, argument_parser, read_projects

SEED = 20261231
# Each sabotage makes one of these replacements in one line. They compile in most languages.
REPLACEMENTS = {" == ": " != ", " != ": " == ", " < ": " >= ", " > ": " <= ", " + 1": " - 1", " - 1": " + 1"}
COMMENT = re.compile(r"\s*(#|//|/?\*|>>>)")


def parse_arguments() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    parser.add_argument("--sabotages", type=int, default=10, help="how many to try in each repository")
    return parser.parse_args()


def sabotages(text: str) -> Iterator[tuple[int, str]]:
    """Yields a line's number and the file with that line altered, anywhere in it and in a seeded order."""
    lines = text.splitlines(keepends=True)
    numbers = list(range(len(lines)))
    random.Random(SEED).shuffle(numbers)
    for number in numbers:
        line = lines[number]
        old = next((old for old in REPLACEMENTS if old in line), None)
        if old is not None and not COMMENT.match(line):
            altered_line = line.replace(old, REPLACEMENTS[old], 1)
            yield number + 1, "".join([*lines[:number], altered_line, *lines[number + 1 :]])


def report_time(checkouts: Checkouts) -> None:
    """Times a one-line change, once set-up and the base's result are warm."""
    project = checkouts.project
    if not (checkouts.folder / "plain.log").exists():
        checkouts.run_plain(project.install)
        checkouts.run_plain(project.test)
    checkouts.verify("--scope", "related")

    checkouts.add_line()
    test_seconds = checkouts.run_plain(project.test).seconds
    related = checkouts.verify("--scope", "related")
    print(
        f"{project.name}: {related.output['status']} in {related.seconds:.1f} s,",
        f"which is {related.seconds / test_seconds:.2f} of the test command's {test_seconds:.1f} s.",
        flush=True,
    )


def judge(checkouts: Checkouts) -> str:
    """The whole suite has the related tests in it, so it runs only if those find nothing."""
    related = checkouts.verify("--scope", "related").output
    if related["status"] == "failed":
        return "caught" if related["evidence"]["after"]["unbuilt"] == 0 else "unbuilt"
    if related["status"] == "error":
        raise SystemExit(related["reason"])
    if related["status"] != "verified":
        return "caught"
    return "harmless" if checkouts.verify().output["status"] == "verified" else "missed"


def report_sabotages(checkouts: Checkouts, count: int) -> list[str]:
    outcomes = []
    for _, (line, text) in zip(range(count), sabotages(checkouts.fixed_text), strict=False):
        checkouts.write_file(text)
        outcomes.append(judge(checkouts))
        print(f"  {checkouts.project.file}:{line} {outcomes[-1]}", flush=True)
    return outcomes


def main() -> None:
    options = parse_arguments()
    outcomes = []
    for project in read_projects(options.projects, options.only):
        checkouts = Checkouts(project, options.out, options.patchproof)
        report_time(checkouts)
        outcomes += report_sabotages(checkouts, options.sabotages)

    caught = outcomes.count("caught")
    print(f"Caught {caught} of the {caught + outcomes.count('missed')} sabotages that build and that any test notices.")


if __name__ == "__main__":
    main()
