"""Find and run unittest modules, and write the report.

Unlike `python -m unittest`, this also finds the tests in a `tests` folder that is not a package.
"""

from __future__ import annotations

import fnmatch
import importlib
import os
import sys
import unittest
from typing import Iterator

from patchproof_report import Report, Selection
from patchproof_unittest import Recorder, explain, flatten

PROJECT = os.getcwd()
# This script's folder stays on the path, as a spawned process imports the script again.
sys.path.insert(0, PROJECT)

MODULE_PATTERNS = ("test*.py", "*_test.py")
TEST_FOLDERS = ("test", "tests", "testing", "unit_tests")
NOT_SEARCHED = ("build", "doc", "docs", "example", "examples", "node_modules", "vendor")


def is_package(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "__init__.py"))


def mentions(file: str, word: bytes) -> bool:
    with open(file, "rb") as source:
        return word in source.read()


def discover() -> Iterator[str]:
    """Test modules, each folder's followed by its package if that adds tests with `load_tests`."""
    for folder, children, files in os.walk(os.curdir):
        is_plain = os.path.basename(folder) not in (os.curdir, *TEST_FOLDERS) and "__init__.py" not in files
        if is_plain and {"pyproject.toml", "setup.py", "requirements.txt"} & set(files):
            children.clear()  # a project of its own, or a sample of one
            continue
        children[:] = sorted(child for child in children if child.isidentifier() and child not in NOT_SEARCHED)
        in_tests = any(part in TEST_FOLDERS for part in folder.split(os.sep))
        for name in sorted(files, key=lambda name: (name == "__init__.py", name)):
            file = os.path.normpath(os.path.join(folder, name))
            if name[:-3].isidentifier() and any(fnmatch.fnmatch(name, pattern) for pattern in MODULE_PATTERNS):
                if in_tests or mentions(file, b"Test"):
                    yield file
            elif name == "__init__.py" and mentions(file, b"load_tests"):
                yield file


def import_name(file: str) -> str:
    """The module's dotted name, with the folder above its package made importable."""
    parts = file[: -len(".py")].split(os.sep)
    above = os.path.dirname(file)
    while above and is_package(above):
        above = os.path.dirname(above)
    if os.path.join(PROJECT, above) not in sys.path:
        sys.path.append(os.path.join(PROJECT, above))
    # An installed package named `test` or `tests` would shadow a folder that is not a package.
    return ".".join(parts[len(above.split(os.sep)) :] if above else parts).replace(".__init__", "")


def load(file: str) -> unittest.TestSuite:
    name = import_name(file)
    other = getattr(sys.modules.get(name), "__file__", None)
    if other is not None and not os.path.samefile(other, file):
        name = file[: -len(".py")].replace(os.sep, ".")  # two folders hold a module of this name
    return unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(name), pattern=MODULE_PATTERNS[0])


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
        if file.endswith("__init__.py"):
            # Those of a module with a test module's name are run from that module.
            tests = [test for test in tests if not type(test).__module__.rpartition(".")[2].startswith("test")]
        suite.addTests([test for test in tests if recorder.admit(test, file, selection)])
    suite.run(recorder)
    return report.end(int(recorder.faults))


if __name__ == "__main__":
    sys.exit(main())
