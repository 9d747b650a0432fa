"""Records a unittest suite's results in the report."""

from __future__ import annotations

import os
import traceback
import unittest
from typing import Any, Iterator

from patchproof_report import Report, Selection

PROJECT = os.getcwd()
# Among the outcomes of one test's subtests, the latest here decides.
RANK = ("skipped", "passed", "failed")


def flatten(suite: Any) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def explain(error: Any) -> str:
    frames = [frame for frame in traceback.extract_tb(error[2]) if frame.filename.startswith(PROJECT + os.sep)]
    return "".join([f"{error[0].__name__}: {error[1]}\n", *traceback.format_list(frames)])


class Recorder(unittest.TestResult):
    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report
        self.waiting: dict[int, tuple[int, unittest.TestCase]] = {}
        self.outcome: tuple[str, str] | None = None
        self.faults = False

    def admit(self, test: unittest.TestCase, file: str, selection: Selection) -> bool:
        """Announce the test if it is selected."""
        name = "::".join(test.id().split(".")[-2:])
        case = (f"{file}::{name}", file, name)
        if selection.includes(*case):
            self.waiting[id(test)] = (self.report.due(*case), test)
        return id(test) in self.waiting

    def startTest(self, test: unittest.TestCase) -> None:
        self.outcome = None
        if id(test) in self.waiting:
            self.report.record(self.waiting[id(test)][0], "began")

    def stopTest(self, test: unittest.TestCase) -> None:
        if id(test) in self.waiting and self.outcome is not None:
            self.report.record(self.waiting.pop(id(test))[0], *self.outcome)

    def note(self, test: Any, outcome: str, message: str = "") -> None:
        self.faults |= outcome == "failed"
        if not isinstance(test, unittest.TestCase):
            self.note_fixture(test.id(), outcome, message)
        elif self.outcome is None or RANK.index(outcome) > RANK.index(self.outcome[0]):
            self.outcome = (outcome, message)

    def note_fixture(self, label: str, outcome: str, message: str) -> None:
        """A class or module fixture, labelled like `setUpClass (module.Class)`, decides for its tests."""
        owner = label.partition("(")[2].rstrip(")")
        held_up = [key for key, (_, test) in self.waiting.items() if test.id().startswith(owner + ".")]
        for key in held_up:
            self.report.record(self.waiting.pop(key)[0], outcome, message)
        if not held_up and outcome == "failed":
            self.report.record(self.report.due(label, "", label), outcome, message)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.note(test, "passed")

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self.note(test, "failed", explain(err))

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.note(test, "failed", explain(err))

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err is None:
            self.note(test, "passed")
        else:
            self.note(test, "failed", f"{explain(err)}in {subtest}")

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.note(test, "skipped", reason)

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.note(test, "skipped", "expected to fail")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.note(test, "failed", "passed, but is marked as an expected failure")
