"""Times `verify` on real repositories, beside each one's own test command.

The projects' own commands run without a sandbox, and `--out` must be a new folder.
docs/speed.md describes the input and the method.
"""

import argparse
import statistics
from dataclasses import dataclass

from speed_projects import Checkouts, Verification, argument_parser, read_projects

# The ratios of shorter suites mostly show how long a runner takes to start.
MIN_LONG_SUITE_SECONDS = 10


@dataclass
class Row:
    """The seconds that one project took. Those of the rounds are medians."""

    name: str
    test: float
    warm: float
    unchanged: float
    first: float
    install_and_two_tests: float

    def describe(self) -> str:
        cells = [
            self.name,
            f"{self.test:.1f}",
            f"{self.warm:.1f}",
            f"{self.warm / self.test:.2f}",
            f"{self.unchanged / self.test:.3f}",
            f"{self.first:.0f}",
            f"{self.first / self.install_and_two_tests:.2f}",
        ]
        return f"| {' | '.join(cells)} |"


def parse_arguments() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="one-line changes to time")
    return parser.parse_args()


def verified_seconds(verification: Verification) -> float:
    """A `verify` that ends in another way has done other work, so its time would mislead."""
    if verification.output["status"] != "verified":
        raise SystemExit(f"The fix is not verified: {verification.output.get('reason')}")
    return verification.seconds


def measure(checkouts: Checkouts, rounds: int) -> Row:
    project = checkouts.project
    install = checkouts.run_plain(project.install)
    if install.status != 0:
        raise SystemExit(f"{project.name} does not install. See {checkouts.folder}/errors.log.")
    first_test_seconds = checkouts.run_plain(project.test).seconds
    first_seconds = verified_seconds(checkouts.verify())

    test_seconds, warm_seconds, unchanged_seconds = [], [], []
    for _ in range(rounds):
        checkouts.add_line()
        test_seconds.append(checkouts.run_plain(project.test).seconds)
        warm_seconds.append(verified_seconds(checkouts.verify()))
        unchanged_seconds.append(verified_seconds(checkouts.verify()))

    return Row(
        name=project.name,
        test=statistics.median(test_seconds),
        warm=statistics.median(warm_seconds),
        unchanged=statistics.median(unchanged_seconds),
        first=first_seconds,
        install_and_two_tests=install.seconds + first_test_seconds + test_seconds[0],
    )


def print_ratios(label: str, ratios: list[float]) -> None:
    if ratios:
        print(f"{label}: {statistics.median(ratios):.2f} at the median, and {max(ratios):.2f} at most.")


def main() -> None:
    options = parse_arguments()
    print("| Repository | Test command, s | Warm, s | Warm ratio | Unchanged ratio | First, s | First ratio |")
    rows = []
    for project in read_projects(options.projects, options.only):
        rows.append(measure(Checkouts(project, options.out, options.patchproof), options.rounds))
        print(rows[-1].describe(), flush=True)

    long_rows = [row for row in rows if row.test >= MIN_LONG_SUITE_SECONDS]
    print_ratios(f"Warm, from {MIN_LONG_SUITE_SECONDS} s on", [row.warm / row.test for row in long_rows])
    print_ratios("Unchanged", [row.unchanged / row.test for row in rows])
    print_ratios("First", [row.first / row.install_and_two_tests for row in rows])


if __name__ == "__main__":
    main()
