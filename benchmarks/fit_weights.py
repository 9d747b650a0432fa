"""Fits the weights of `patchproof locate`, and shows what each signal is worth on unseen
repositories.

The model is a softmax over an issue's files. A held-out figure ranks each repository's issues with
weights that were fitted on the other repositories alone.
"""

import argparse
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]
Array = NDArray[np.float64]

# The strength of the L2 penalty, which pulls the weights towards zero.
REGULARIZATION = 0.2
# Newton's method needs fewer steps the nearer to the answer it starts.
STEPS_FROM_ZERO = 16
STEPS_FOR_CHOSEN_SIGNALS = 8
STEPS_WITHOUT_ONE_REPOSITORY = 3
# One step changes no weight by more than this.
MAX_WEIGHT_CHANGE = 1.5
# A gold file that ranks below this counts as if it had this rank.
WORST_RANK = 50
CUTOFFS = (1, 5)


@dataclass
class Issue:
    """The files that were ranked for one issue. The gold files are those that its fix changed."""

    data_set: str
    repository: str
    # A row for each ranked file, and a column for each signal.
    signals: Array
    gold_rows: list[int]
    has_all_gold_files: bool


def read_rankings(path: Path) -> tuple[list[str], list[Issue]]:
    """Returns the names of the signals, in the order of their columns, and the issues."""
    rankings = [json.loads(line) for line in path.read_text().splitlines()]
    names: set[str] = set()
    for ranking in rankings:
        for file in ranking["files"]:
            names.update(file["signals"])
    signal_names = sorted(names)
    return signal_names, [parse_issue(ranking, signal_names) for ranking in rankings]


def parse_issue(ranking: Json, signal_names: list[str]) -> Issue:
    files = ranking["files"]
    gold_files = set(ranking["gold_files"])
    rows = [[file["signals"].get(name, 0.0) for name in signal_names] for file in files]
    gold_rows = [row for row, file in enumerate(files) if file["path"] in gold_files]
    return Issue(
        data_set=ranking["set"],
        repository=ranking["repo"],
        signals=np.array(rows),
        gold_rows=gold_rows,
        has_all_gold_files=len(gold_rows) == len(gold_files),
    )


def loss_derivatives(issue: Issue, weights: Array) -> tuple[Array, Array]:
    """Returns the gradient and the Hessian of one issue's loss."""
    signals = issue.signals
    scores = signals @ weights
    probabilities = np.exp(scores - scores.max())
    probabilities /= probabilities.sum()
    expected_signals = probabilities @ signals
    gradient = expected_signals - signals[issue.gold_rows].mean(axis=0)
    hessian = (signals.T * probabilities) @ signals - np.outer(expected_signals, expected_signals)
    return gradient, hessian


def total_loss_derivatives(issues: list[Issue], weights: Array) -> tuple[Array, Array]:
    """Returns the gradient and the Hessian of the penalty plus the losses of all the issues.

    A repository counts by the square root of its number of issues, so that none of them dominates.
    """
    issue_counts = Counter(issue.repository for issue in issues)
    gradient = REGULARIZATION * weights
    hessian = REGULARIZATION * np.eye(len(weights))
    for issue in issues:
        if not issue.gold_rows:
            continue
        issue_gradient, issue_hessian = loss_derivatives(issue, weights)
        importance = issue_counts[issue.repository] ** -0.5
        gradient += importance * issue_gradient
        hessian += importance * issue_hessian
    return gradient, hessian


def fit(issues: list[Issue], start: Array, columns: list[int], steps: int) -> Array:
    """Fits the weights of the signals in `columns` by Newton's method. The others are zero."""
    weights = np.zeros_like(start)
    weights[columns] = start[columns]
    for _ in range(steps):
        gradient, hessian = total_loss_derivatives(issues, weights)
        step = np.linalg.solve(hessian[np.ix_(columns, columns)], gradient[columns])
        largest_change = float(np.abs(step).max())
        weights[columns] -= step / max(1.0, largest_change / MAX_WEIGHT_CHANGE)
    return weights


def last_gold_rank(issue: Issue, weights: Array) -> int:
    """Returns the rank, from 1, of the gold file that scores lowest. It loses any tie."""
    if not issue.has_all_gold_files:
        return WORST_RANK
    scores = issue.signals @ weights
    lowest_gold_score = scores[issue.gold_rows].min()
    rank = int((scores >= lowest_gold_score).sum())
    return min(WORST_RANK, rank)


def held_out_ranks(issues: list[Issue], start: Array, columns: list[int]) -> Array:
    """Returns each issue's last gold rank, with weights fitted on the other repositories."""
    shared_start = fit(issues, start, columns, STEPS_FOR_CHOSEN_SIGNALS)
    ranks = np.zeros(len(issues))
    for repository in {issue.repository for issue in issues}:
        other_issues = [issue for issue in issues if issue.repository != repository]
        weights = fit(other_issues, shared_start, columns, STEPS_WITHOUT_ONE_REPOSITORY)
        for index, issue in enumerate(issues):
            if issue.repository == repository:
                ranks[index] = last_gold_rank(issue, weights)
    return ranks


def format_figures(issues: list[Issue], ranks: Array) -> str:
    """Gives each data set's accuracy at each cutoff, and then the mean log2 of all the ranks."""
    data_sets = np.array([issue.data_set for issue in issues])
    cells = []
    # Unlike a set, a dictionary keeps the order in which the names first appear.
    for data_set in dict.fromkeys(data_sets):
        for cutoff in CUTOFFS:
            percentage = 100 * np.mean(ranks[data_sets == data_set] <= cutoff)
            cells.append(f"{percentage:5.1f}")
    return " ".join(cells) + f"  {np.mean(np.log2(ranks)):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rankings", type=Path, help="from locate_accuracy.py --rankings")
    signal_names, issues = read_rankings(parser.parse_args().rankings)
    all_columns = list(range(len(signal_names)))
    weights = fit(issues, np.zeros(len(signal_names)), all_columns, STEPS_FROM_ZERO)

    print(
        "signal, weight; held out without it:",
        "Acc@1 and Acc@5 of each set, mean log2 of the last gold file's rank",
    )
    ranks = held_out_ranks(issues, weights, all_columns)
    print(f"{'(with all)':28}{format_figures(issues, ranks)}")
    for column, name in enumerate(signal_names):
        other_columns = [other for other in all_columns if other != column]
        ranks = held_out_ranks(issues, weights, other_columns)
        print(f"{name:20}{weights[column]:6.2f}  {format_figures(issues, ranks)}")


if __name__ == "__main__":
    main()
