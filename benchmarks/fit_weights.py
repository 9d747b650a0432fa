"""Fits the weights of `patchproof locate`, and shows what each signal is worth on unseen repositories.

The model is a softmax over an issue's files. A held-out figure ranks each repository's issues with
weights that were fitted on the other repositories alone.
"""

import argparse
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
SHRINKAGE = 0.2
NEWTON_STEPS = 8
# A gold file below this rank adds the same loss wherever it is.
WORST_RANK = 50


@dataclass
class Issue:
    data_set: str
    repository: str
    signals: Numbers
    gold: list[int]
    # Whether every gold file is among the rows of `signals`.
    whole: bool


def read(path: Path) -> tuple[list[str], list[Issue]]:
    rankings = [json.loads(line) for line in path.read_text().splitlines()]
    names = sorted({name for ranking in rankings for file in ranking["files"] for name in file["signals"]})
    issues = []
    for ranking in rankings:
        files, gold_files = ranking["files"], set(ranking["gold_files"])
        signals = np.array([[file["signals"].get(name, 0.0) for name in names] for file in files])
        gold = [row for row, file in enumerate(files) if file["path"] in gold_files]
        issues.append(Issue(ranking["set"], ranking["repo"], signals, gold, len(gold) == len(gold_files)))
    return names, issues


def slopes(issue: Issue, weights: Numbers) -> tuple[Numbers, Numbers]:
    """The gradient and the Hessian of one issue's loss."""
    scores = issue.signals @ weights
    chances = np.exp(scores - scores.max())
    chances /= chances.sum()
    expected = chances @ issue.signals
    spread = (issue.signals.T * chances) @ issue.signals - np.outer(expected, expected)
    return expected - issue.signals[issue.gold].mean(axis=0), spread


def fit(issues: list[Issue], start: Numbers, used: list[int], steps: int) -> Numbers:
    """Weighs repositories by the root of their size, so that no one of them decides."""
    sizes, weights = Counter(issue.repository for issue in issues), np.zeros_like(start)
    weights[used] = start[used]
    for _ in range(steps):
        gradient, hessian = SHRINKAGE * weights, SHRINKAGE * np.eye(len(weights))
        for issue in (issue for issue in issues if issue.gold):
            own_gradient, own_hessian = slopes(issue, weights)
            share = sizes[issue.repository] ** -0.5
            gradient, hessian = gradient + share * own_gradient, hessian + share * own_hessian
        step = np.linalg.solve(hessian[np.ix_(used, used)], gradient[used])
        weights[used] -= step / max(1.0, float(np.abs(step).max()) / 1.5)
    return weights


def last_gold_rank(issue: Issue, weights: Numbers) -> int:
    scores = issue.signals @ weights
    return min(WORST_RANK, int((scores >= scores[issue.gold].min()).sum())) if issue.whole else WORST_RANK


def held_out(issues: list[Issue], start: Numbers, used: list[int]) -> str:
    near, ranks = fit(issues, start, used, NEWTON_STEPS), np.zeros(len(issues))
    for repository in {issue.repository for issue in issues}:
        weights = fit([issue for issue in issues if issue.repository != repository], near, used, 3)
        for at, issue in enumerate(issues):
            if issue.repository == repository:
                ranks[at] = last_gold_rank(issue, weights)
    sets = np.array([issue.data_set for issue in issues])
    shares = (100 * np.mean(ranks[sets == name] <= cut) for name in dict.fromkeys(sets) for cut in (1, 5))
    return " ".join(f"{share:5.1f}" for share in shares) + f"  {np.mean(np.log2(ranks)):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rankings", type=Path, help="from locate_accuracy.py --rankings")
    names, issues = read(parser.parse_args().rankings)
    every = list(range(len(names)))
    weights = fit(issues, np.zeros(len(names)), every, 2 * NEWTON_STEPS)
    print("signal, weight; held out without it: Acc@1 and Acc@5 of each set, mean log2 of the last gold file's rank")
    print(f"{'(with all)':28}{held_out(issues, weights, every)}")
    for at, name in enumerate(names):
        print(f"{name:20}{weights[at]:6.2f}  {held_out(issues, weights, every[:at] + every[at + 1 :])}")


if __name__ == "__main__":
    main()
