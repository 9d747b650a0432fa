"""Records the results of a unittest suite in the report, for the unittest and Django drivers."""

from __future__ import annotations

import itertools
import os
import traceback
import unittest
from typing import Any, Iterator, NamedTuple

from patchproof_report import Report, Selection, doctest_cause

PROJECT_FOLDER = os.getcwd()
# A test with subtests has several outcomes. The one with the highest priority becomes its result.
OUTCOME_PRIORITY = {"skipped": 0, "passed": 1, "failed": 2}


class PendingTest(NamedTuple):
    """A test that has been announced in the report and has no result yet."""

    report_index: int
    test: unittest.TestCase


class Result(NamedTuple):
    outcome: str
    message: str


def flatten(suite: Any) -> Iterator[unittest.TestCase]:
    """Yield every test in a suite, including those of nested suites."""
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def describe_error(exc_info: Any) -> str:
    """Format an exception with its cause first, followed by the frames in the project's code."""
    error_type, error, trace = exc_info
    frames = traceback.extract_tb(trace)
    project_frames = [frame for frame in frames if frame.filename.startswith(PROJECT_FOLDER + os.sep)]
    text = str(error)
    if not text and frames:
        # A bare `assert` has no message, so its source has to say what failed.
        text = frames[-1].line or ""
    description = f"{error_type.__name__}: {text}\n" + "".join(traceback.format_list(project_frames))
    return f"{doctest_cause(text)}\n{description}".lstrip()


class Recorder(unittest.TestResult):
    """A unittest result object that writes each test's result to the report."""

    def __init__(self, report: Report) -> None:
        super().__init__()
        self.report = report
        self.has_failures = False
        # The keys are object ids, because two instances of the same test compare as equal.
        self._pending: dict[int, PendingTest] = {}
        self._current_result: Result | None = None

    def announce_if_selected(self, test: unittest.TestCase, file: str, selection: Selection) -> bool:
        """Announce the test if it is selected, and return whether it should run."""
        class_and_method = test.id().split(".")[-2:]
        name = "::".join(class_and_method)
        case_id = f"{file}::{name}"
        if selection.includes(case_id, file, name):
            report_index = self.report.announce(case_id, file, name)
            self._pending[id(test)] = PendingTest(report_index, test)
        return id(test) in self._pending

    def startTest(self, test: unittest.TestCase) -> None:
        self._current_result = None
        if id(test) in self._pending:
            self.report.record(self._pending[id(test)].report_index, "began")

    def stopTest(self, test: unittest.TestCase) -> None:
        if id(test) in self._pending and self._current_result is not None:
            self._finish_test(id(test), self._current_result)
        # Some versions of Python do not call startTest for a skipped test.
        self._current_result = None

    def addSuccess(self, test: unittest.TestCase) -> None:
        self._add_outcome(test, "passed")

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        self._add_outcome(test, "failed", describe_error(err))

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        self._add_outcome(test, "failed", describe_error(err))

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err is None:
            self._add_outcome(subtest, "passed")
        else:
            self._add_outcome(subtest, "failed", f"{describe_error(err)}in {subtest}")

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self._add_outcome(test, "skipped", reason)

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self._add_outcome(test, "skipped", "expected to fail")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self._add_outcome(test, "failed", "passed, but is marked as an expected failure")

    def _add_outcome(self, test: Any, outcome: str, message: str = "") -> None:
        if outcome == "failed":
            self.has_failures = True

        # For a class or module fixture, unittest passes a placeholder that is not a TestCase.
        if not isinstance(test, unittest.TestCase):
            self._add_fixture_result(test.id(), Result(outcome, message))
            return

        # A subtest refers to the test that it is part of.
        parent = self._pending.get(id(getattr(test, "test_case", None)))
        if parent is not None and parent.test is not test:
            label = test.id()[len(parent.test.id()) :].strip()
            self.report.record_subtest(parent.report_index, label, outcome, message)

        current = self._current_result
        if current is None or OUTCOME_PRIORITY[outcome] > OUTCOME_PRIORITY[current.outcome]:
            self._current_result = Result(outcome, message)

    def _add_fixture_result(self, label: str, result: Result) -> None:
        """Give a fixture's failure or skip to the tests that it kept from running.

        The label has the form `setUpClass (module.Class)`.
        """
        prefix = label.partition("(")[2].rstrip(")") + "."

        def is_in_scope(key: int) -> bool:
            return self._pending[key].test.id().startswith(prefix)

        # The tests are pending in the order in which they run, so the blocked ones are the next few.
        blocked_keys = []
        if label.startswith("setUp"):
            later_keys = itertools.dropwhile(lambda key: not is_in_scope(key), self._pending)
            blocked_keys = list(itertools.takewhile(is_in_scope, later_keys))
        for key in blocked_keys:
            self._finish_test(key, result)

        if not blocked_keys and result.outcome == "failed":
            cause, _, details = result.message.partition("\n")
            self.report.record_outside_failure("", f"{cause} in {label}\n{details}")

    def _finish_test(self, key: int, result: Result) -> None:
        pending = self._pending.pop(key)
        self.report.record(pending.report_index, result.outcome, result.message)
