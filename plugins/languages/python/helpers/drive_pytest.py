"""Runs pytest as `python -m pytest` would, with a plugin that writes the report."""

from __future__ import annotations

import json
import os
import sys
import traceback
from types import SimpleNamespace
from typing import Any, NamedTuple

from patchproof_bytecode import cache_modules, cache_rewritten_modules
from patchproof_report import EXCHANGE_FOLDER, Report, Selection, doctest_cause

PROJECT_FOLDER = os.getcwd()
# This script's folder must stay on the path too, because a process that a test spawns with
# multiprocessing imports this script again.
sys.path.insert(0, PROJECT_FOLDER)
cache_modules()

import pytest  # noqa: E402

EXIT_TESTS_FAILED = 1
EXIT_NO_TESTS_COLLECTED = 5
# These override project settings that would run the tests in other processes, where a crash is
# hidden, run only some of them, or wait in a debugger.
OPTION_OVERRIDES = {"numprocesses": 0, "dist": "no", "stepwise": False, "lf": False, "usepdb": False}
SETTINGS_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py")


class Result(NamedTuple):
    outcome: str
    message: str


def describe_failure(details: str, headline: str = "") -> str:
    """Put the cause of a failure on a line above pytest's details."""
    cause = headline.strip().partition("\n")[0] or find_cause(details)
    return f"{cause}\n{details}"


def find_cause(details: str) -> str:
    """Pick the last line that pytest marked with an E in the margin, preferring an exception."""
    marked_lines = [line[1:].strip() for line in details.splitlines() if line.startswith("E ")]
    exception_lines = [line for line in marked_lines if "Error" in line.partition(":")[0]]
    if exception_lines:
        return exception_lines[-1]
    if marked_lines:
        return marked_lines[-1]
    return doctest_cause(details) or details.strip().partition("\n")[0]


def shared_fixture_scope(exc_info: Any) -> str | None:
    """Return the scope of the fixture that raised an exception, if several tests share that fixture."""
    scope = None
    for frame, _ in traceback.walk_tb(exc_info.tb):
        fixture: Any = frame.f_locals.get("self")
        if type(fixture).__name__ == "FixtureDef":
            scope = fixture.scope
    return None if scope == "function" else scope


def result_of_phase(phase_report: Any) -> Result | None:
    """Return what a test's set-up, call or tear-down says about its result, if anything."""
    details = phase_report.longrepr
    if phase_report.failed:
        crash = getattr(details, "reprcrash", None)
        headline = getattr(crash, "message", "")
        return Result("failed", describe_failure(str(details), headline))
    if phase_report.skipped:
        # A skip has the details (file, line, reason). An expected failure has a traceback.
        reason = details[-1] if isinstance(details, tuple) else "expected to fail"
        return Result("skipped", str(reason))
    if phase_report.passed and phase_report.when == "call":
        return Result("passed", "")
    return None


def describe_subtest(context: Any) -> str:
    parameters = ", ".join(f"{name}={value}" for name, value in context.kwargs.items())
    return f"({parameters})" if context.msg is None else f"[{context.msg}] ({parameters})"


def has_settings_of_its_own(path: str) -> bool:
    """Tell whether pytest would read other settings if it were given `path` than if it were not."""
    while path:
        if any(os.path.isfile(os.path.join(path, name)) for name in SETTINGS_FILES):
            return True
        path = os.path.dirname(path)
    return False


class Recorder:
    """A pytest plugin that drops the tests that are not selected, and reports on the others."""

    def __init__(self, selection: Selection, report: Report) -> None:
        self.selection = selection
        self.report = report
        self.root_folder = PROJECT_FOLDER
        # The keys are node ids. An id can be collected twice, so it can have several indexes.
        self.pending_indexes: dict[str, list[int]] = {}
        self.running_index: dict[str, int] = {}
        self.results: dict[str, Result] = {}
        # This is the scope of the shared fixture whose tear-down has just failed.
        self.failed_scope: str | None = None

    def locate(self, node_id: str) -> tuple[str, str]:
        """Return a node's file, relative to the project, and its name without parameters."""
        file_from_root, _, full_name = node_id.partition("::")
        file = os.path.relpath(os.path.join(self.root_folder, file_from_root), PROJECT_FOLDER)
        if file == ".":
            file = ""
        name = full_name.partition("[")[0]
        return file, name

    def is_selected(self, node_id: str) -> bool:
        file, name = self.locate(node_id)
        return self.selection.includes(node_id, file, name)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Any:
        # Measuring coverage can double the time of a run, and no result depends on it.
        if hasattr(early_config.known_args_namespace, "no_cov"):
            early_config.known_args_namespace.no_cov = True
        outcome = yield
        if outcome.excinfo is not None:
            error = outcome.excinfo[1]
            self.report.record_import_failure("", f"{error}\nwhile loading conftest.py")

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        self.root_folder = str(config.rootdir)
        for option, value in OPTION_OVERRIDES.items():
            if hasattr(config.option, option):
                setattr(config.option, option, value)

        # A run of only some tests would never reach the project's minimum coverage.
        coverage = config.pluginmanager.getplugin("_cov")
        if coverage is not None:
            coverage.options.cov_fail_under = 0
            # Some versions pause the measuring for a `no_cover` test even if it has never begun.
            if coverage.cov_controller is None:
                coverage.cov_controller = SimpleNamespace(cov=None, pause=lambda: None, resume=lambda: None)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            file, _ = self.locate(report.nodeid)
            self.report.record_import_failure(file, describe_failure(str(report.longrepr)))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if self.is_selected(item.nodeid)]

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            file, name = self.locate(item.nodeid)
            index = self.report.announce(item.nodeid, file, name)
            self.pending_indexes.setdefault(item.nodeid, []).append(index)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        # A plugin that retries a test starts it again. It then keeps the index that it had.
        if self.pending_indexes.get(nodeid):
            self.running_index[nodeid] = self.pending_indexes[nodeid].pop(0)
        self.results.pop(nodeid, None)
        if nodeid in self.running_index:
            self.report.record(self.running_index[nodeid], "began")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> None:
        has_teardown_failed = call.when == "teardown" and call.excinfo is not None
        self.failed_scope = shared_fixture_scope(call.excinfo) if has_teardown_failed else None

    def pytest_runtest_logreport(self, report: Any) -> None:
        result = result_of_phase(report)
        # pytest blames the tear-down of a shared fixture on whichever test happens to be the last.
        if self.failed_scope is not None and result is not None and result.outcome == "failed":
            file = self.locate(report.nodeid)[0] if self.failed_scope in ("class", "module") else ""
            self.report.record_outside_failure(file, result.message)
            return

        subtest = getattr(report, "context", None)
        if result is not None and hasattr(subtest, "kwargs") and report.nodeid in self.running_index:
            index = self.running_index[report.nodeid]
            self.report.record_subtest(index, describe_subtest(subtest), result.outcome, result.message)

        # The first failure stands, whatever the later phases do.
        earlier_result = self.results.get(report.nodeid)
        if earlier_result is not None and earlier_result.outcome == "failed":
            return

        if result is not None:
            self.results[report.nodeid] = result

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if nodeid in self.running_index and nodeid in self.results:
            result = self.results[nodeid]
            self.report.record(self.running_index[nodeid], result.outcome, result.message)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> Any:
        """Notice a hook that fails the session, even if a test has failed it already."""
        has_failed_tests = session.exitstatus == EXIT_TESTS_FAILED
        if has_failed_tests:
            session.exitstatus = 0
        was_passing = session.exitstatus == 0
        yield
        if was_passing and session.exitstatus != 0:
            self.report.record_outside_failure("", "a hook failed the session after the tests had run")
        if has_failed_tests:
            session.exitstatus = EXIT_TESTS_FAILED


def main() -> int:
    selection = Selection()
    report = Report()
    # Given no paths, pytest would collect everything.
    if not selection.is_everything and not selection.paths:
        return report.finish(0)

    options = [
        "-q",
        "--tb=short",
        "--maxfail=0",
        "--continue-on-collection-errors",
        "-o",
        f"cache_dir={EXCHANGE_FOLDER}/pytest-cache",
    ]
    # These folders are tested as projects of their own, each in its own environment.
    options += [f"--ignore={folder}" for folder in json.loads(os.environ.get("PATCHPROOF_NESTED_PROJECTS", "[]"))]
    # The leading "./" keeps a path from being read as an option.
    paths = [os.path.join(os.curdir, path) for path in selection.paths]
    if any(has_settings_of_its_own(path) for path in selection.paths):
        # Everything is collected, and the recorder drops what is not selected.
        paths = []
    recorder = Recorder(selection, report)
    cache_rewritten_modules(pytest.__version__)
    try:
        exit_status = int(pytest.main([*sys.argv[1:], *options, *paths], plugins=[recorder]))
    except (Exception, SystemExit) as error:
        if not recorder.running_index:
            raise
        report.record_outside_failure("", f"{type(error).__name__}: {error}\n{traceback.format_exc()}")
        return report.finish(EXIT_TESTS_FAILED)
    return report.finish(0 if exit_status == EXIT_NO_TESTS_COLLECTED else exit_status)


if __name__ == "__main__":
    sys.exit(main())
