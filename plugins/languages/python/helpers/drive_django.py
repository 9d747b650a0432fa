"""Run `manage.py test` with the project's own test runner class, and write the report."""

from __future__ import annotations

import os
import runpy
import sys
import unittest
from typing import Any

from patchproof_report import Report, Selection
from patchproof_unittest import Recorder, explain, flatten

sys.path.insert(0, os.getcwd())

from django.test.runner import DiscoverRunner  # type: ignore[import-not-found]  # noqa: E402


def main() -> int:
    selection, report = Selection(), Report()
    recorder = Recorder(report)

    def run_suite(_runner: Any, suite: Any, **_options: Any) -> Recorder:
        admitted = []
        for test in flatten(suite):
            failure = getattr(test, "_exception", None)  # unittest's stand-in for a module that did not import
            if failure is not None:
                module = os.path.join(*test._testMethodName.split("."))
                details = str(failure).strip()
                report.unbuilt(
                    module if os.path.isdir(module) else f"{module}.py", f"{details.splitlines()[-1]}\n{details}"
                )
                recorder.faults = True
            elif recorder.admit(test, os.path.relpath(sys.modules[type(test).__module__].__file__ or "."), selection):
                admitted.append(test)
        unittest.TestSuite(admitted).run(recorder)
        return recorder

    DiscoverRunner.run_suite = run_suite
    sys.argv[:1] = ["manage.py", "test", "--noinput", "--parallel=1"]
    try:
        runpy.run_path("manage.py", run_name="__main__")
    except Exception:
        report.unbuilt("", explain(sys.exc_info()))
        return report.end(1)
    return report.end(int(recorder.faults))


if __name__ == "__main__":
    sys.exit(main())
