"""Runs `manage.py test` with the project's test runner class, and writes the report.

Django still finds the tests and sets up the databases. Only the step that runs the suite is
replaced.
"""

from __future__ import annotations

import os
import runpy
import sys
import unittest
from typing import Any

from patchproof_bytecode import cache_modules
from patchproof_report import Report, Selection
from patchproof_unittest import Recorder, describe_error, flatten

# The project's modules must be importable, as they are under `python manage.py`.
sys.path.insert(0, os.getcwd())
cache_modules()

from django.test.runner import DiscoverRunner  # type: ignore[import-not-found]  # noqa: E402


def file_of(test: unittest.TestCase) -> str:
    module = sys.modules[type(test).__module__]
    return os.path.relpath(module.__file__ or ".")


def record_import_failure(recorder: Recorder, module_name: str, error: BaseException) -> None:
    path = os.path.join(*module_name.split("."))
    if not os.path.isdir(path):
        path += ".py"

    # The error's text is a traceback, whose last line is the cause.
    details = str(error).strip()
    cause = details.splitlines()[-1]
    recorder.report.record_import_failure(path, f"{cause}\n{details}")
    recorder.has_failures = True


def run_selected_tests(suite: Any, selection: Selection, recorder: Recorder) -> None:
    selected_tests = []
    for test in flatten(suite):
        # If a module cannot be imported, unittest adds a placeholder test that is named after the
        # module and holds the error.
        import_error = getattr(test, "_exception", None)
        if import_error is not None:
            record_import_failure(recorder, test._testMethodName, import_error)
        elif recorder.announce_if_selected(test, file_of(test), selection):
            selected_tests.append(test)
    unittest.TestSuite(selected_tests).run(recorder)


def main() -> int:
    selection = Selection()
    report = Report()
    recorder = Recorder(report)
    has_run_tests = False

    def run_suite(_runner: Any, suite: Any, **_options: Any) -> Recorder:
        nonlocal has_run_tests
        run_selected_tests(suite, selection, recorder)
        has_run_tests = True
        return recorder

    DiscoverRunner.run_suite = run_suite
    # Replace this script's name, and keep the user's arguments after it.
    sys.argv[:1] = ["manage.py", "test", "--noinput", "--parallel=1"]
    try:
        runpy.run_path("manage.py", run_name="__main__")
    except SystemExit as request:
        # Django sees no failed test, so it exits only if the project's own runner found a fault.
        if not has_run_tests:
            raise
        if request.code:
            report.record_outside_failure("", f"the project's test runner exited with {request.code}")
            return report.finish(1)
    except Exception:
        record_failure = report.record_outside_failure if has_run_tests else report.record_import_failure
        record_failure("", describe_error(sys.exc_info()))
        return report.finish(1)
    return report.finish(1 if recorder.has_failures else 0)


if __name__ == "__main__":
    sys.exit(main())
