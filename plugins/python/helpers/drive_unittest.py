"""Find and run unittest modules, and write the report.

Unlike `python -m unittest`, this also finds the tests in a `tests` folder that is not a package.
"""

from __future__ import annotations

import fnmatch
import importlib
import os
import sys
import traceback
import unittest
from typing import Any, Iterator

from patchproof_report import Report, Selection

sys.path[0] = PROJECT = os.getcwd()

MODULE_PATTERNS = ("test*.py", "*_test.py")
TEST_FOLDERS = ("test", "tests")


def is_package(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "__init__.py"))


def discover() -> Iterator[str]:
    for folder, children, files in os.walk(os.curdir):
        in_tests = any(part in TEST_FOLDERS for part in folder.split(os.sep))
        children[:] = sorted(
            child
            for child in children
            if child.isidentifier()
            and (in_tests or child in (*TEST_FOLDERS, "src") or is_package(os.path.join(folder, child)))
        )
        for file in sorted(files):
            if file[:-3].isidentifier() and any(fnmatch.fnmatch(file, pattern) for pattern in MODULE_PATTERNS):
                yield os.path.normpath(os.path.join(folder, file))


def import_name(file: str) -> str:
    """The module's dotted name, with the folder above its package made importable."""
    parts = file[: -len(".py")].split(os.sep)
    above = os.path.dirname(file)
    while above and is_package(above):
        above = os.path.dirname(above)
    if os.path.join(PROJECT, above) not in sys.path:
        sys.path.append(os.path.join(PROJECT, above))
    # An installed package named `test` or `tests` would shadow a folder that is not a package.
    return ".".join(parts[len(above.split(os.sep)) :] if above else parts)


def load(file: str) -> unittest.TestSuite:
    name = import_name(file)
    other = getattr(sys.modules.get(name), "__file__", None)
    if other is not None and not os.path.samefile(other, file):
        name = file[: -len(".py")].replace(os.sep, ".")  # two folders hold a module of this name
    return unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(name))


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
        elif self.outcome is None or self.outcome[0] != "failed":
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
        if err is not None:
            self.note(test, "failed", f"{explain(err)}in {subtest}")

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.note(test, "skipped", reason)

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self.note(test, "skipped", "expected to fail")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.note(test, "failed", "passed, but is marked as an expected failure")


def main() -> int:
    selection, report = Selection(), Report()
    recorder, suite = Recorder(report), unittest.TestSuite()
    found = [file for file in discover() if selection.everything or selection.in_folder(file)]
    for file in found + [file for file in selection.files if os.path.isfile(file) and file not in found]:
        try:
            tests = list(flatten(load(file)))
        except unittest.SkipTest:
            continue
        except (Exception, SystemExit):
            report.unbuilt(file, explain(sys.exc_info()))
            recorder.faults = True
            continue
        for test in tests:
            name = "::".join(test.id().split(".")[-2:])
            case = (f"{file}::{name}", file, name)
            if selection.includes(*case):
                recorder.waiting[id(test)] = (report.due(*case), test)
                suite.addTest(test)
    suite.run(recorder)
    return report.end(int(recorder.faults))


if __name__ == "__main__":
    sys.exit(main())
