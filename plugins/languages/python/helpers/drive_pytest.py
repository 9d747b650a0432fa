"""Run pytest as `python -m pytest` would, with a plugin that writes the report."""

from __future__ import annotations

import os
import sys
from typing import Any

from patchproof_report import EXCHANGE, Report, Selection

PROJECT = os.getcwd()
# This script's folder stays on the path, as a spawned process imports the script again.
sys.path.insert(0, PROJECT)

import pytest  # noqa: E402

NOTHING_COLLECTED = 5


def explain(details: str, headline: str = "") -> str:
    """Put the cause on the first line. pytest marks it with an E in the margin."""
    marked = [line[1:].strip() for line in details.splitlines() if line.startswith("E ")]
    errors = [line for line in marked if "Error" in line.partition(":")[0]]
    cause = headline.strip().partition("\n")[0] or (errors or marked or ["failed"])[-1]
    return f"{cause}\n{details}"


class Recorder:
    def __init__(self, selection: Selection, report: Report) -> None:
        self.selection, self.report = selection, report
        self.root = PROJECT
        self.waiting: dict[str, list[int]] = {}
        self.running: dict[str, int] = {}
        self.outcomes: dict[str, tuple[str, str]] = {}

    def locate(self, node_id: str) -> tuple[str, str]:
        file, _, name = node_id.partition("::")
        file = os.path.relpath(os.path.join(self.root, file), PROJECT)
        return "" if file == "." else file, name.partition("[")[0]

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> None:
        """Undo project settings that stop early, hide crashes or fail a partial run."""
        self.root = str(config.rootdir)
        overrides = {"numprocesses": 0, "dist": "no", "stepwise": False, "lf": False, "usepdb": False}
        for option, value in overrides.items():
            if hasattr(config.option, option):
                setattr(config.option, option, value)
        coverage = config.pluginmanager.getplugin("_cov")
        if coverage is not None:
            coverage.options.cov_fail_under = 0

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if self.selection.includes(item.nodeid, *self.locate(item.nodeid))]

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self.waiting.setdefault(item.nodeid, []).append(self.report.due(item.nodeid, *self.locate(item.nodeid)))

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.report.unbuilt(self.locate(report.nodeid)[0], explain(str(report.longrepr)))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if self.waiting.get(nodeid):  # a plugin that retries starts a test again
            self.running[nodeid] = self.waiting[nodeid].pop(0)
        self.outcomes.pop(nodeid, None)
        if nodeid in self.running:
            self.report.record(self.running[nodeid], "began")

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.outcomes.get(report.nodeid, ("",))[0] == "failed":
            return
        if report.failed:
            headline = getattr(getattr(report.longrepr, "reprcrash", None), "message", "")
            self.outcomes[report.nodeid] = ("failed", explain(str(report.longrepr), headline))
        elif report.skipped:
            reason = report.longrepr[-1] if isinstance(report.longrepr, tuple) else "expected to fail"
            self.outcomes[report.nodeid] = ("skipped", str(reason))
        elif report.passed and report.when == "call":
            self.outcomes[report.nodeid] = ("passed", "")

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if nodeid in self.running and nodeid in self.outcomes:
            self.report.record(self.running[nodeid], *self.outcomes[nodeid])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Any:
        outcome = yield
        if outcome.excinfo is not None:
            self.report.unbuilt("", f"{outcome.excinfo[1]}\nwhile loading conftest.py")


def main() -> int:
    selection, report = Selection(), Report()
    if not selection.everything and not selection.files:
        return report.end(0)
    # Captured output would be held whole, in memory and on disk; the host keeps only its ends.
    options = ["-q", "--tb=short", "--capture=no", "--maxfail=0", "--continue-on-collection-errors"]
    options += ["-o", f"cache_dir={EXCHANGE}/pytest-cache"]
    files = [os.path.join(os.curdir, file) for file in selection.files]
    status = int(pytest.main([*sys.argv[1:], *options, *files], plugins=[Recorder(selection, report)]))
    return report.end(0 if status == NOTHING_COLLECTED else status)


if __name__ == "__main__":
    sys.exit(main())
