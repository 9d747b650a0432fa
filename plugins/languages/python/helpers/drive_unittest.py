"""Finds and runs a project's unittest modules, and writes the report.

Unlike `python -m unittest`, this also finds the tests in a `tests` folder that is not a package.
"""

from __future__ import annotations

import fnmatch
import importlib
import os
import sys
import unittest
from typing import Iterator

from patchproof_bytecode import cache_modules
from patchproof_report import EXCHANGE_FOLDER, Report, Selection
from patchproof_unittest import Recorder, describe_error, flatten

PROJECT_FOLDER = os.getcwd()
# This script's folder must stay on the path too, because a process that a test spawns with
# multiprocessing imports this script again.
sys.path.insert(0, PROJECT_FOLDER)
cache_modules()

UNITTEST_DEFAULT_PATTERN = "test*.py"
TEST_MODULE_PATTERNS = (UNITTEST_DEFAULT_PATTERN, "*_test.py")
TEST_FOLDERS = ("test", "tests", "testing", "unit_tests")
SKIPPED_FOLDERS = ("build", "doc", "docs", "example", "examples", "node_modules", "vendor")
MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")


def is_package(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "__init__.py"))


def file_contains(file: str, word: bytes) -> bool:
    with open(file, "rb") as source:
        return word in source.read()


def mentions_tests(file: str) -> bool:
    return file_contains(file, b"Test") or file_contains(file, b" def test")


def strip_extension(file: str) -> str:
    return file[: -len(".py")]


def is_separate_project(folder: str, file_names: list[str]) -> bool:
    """Tell whether a subfolder holds another project, or a sample of one."""
    if os.path.basename(folder) in (os.curdir, *TEST_FOLDERS) or "__init__.py" in file_names:
        return False
    return any(manifest in file_names for manifest in MANIFESTS)


def may_hold_tests(parent: str, name: str) -> bool:
    """unittest searches every package, whatever its name is."""
    return name.isidentifier() and (name not in SKIPPED_FOLDERS or is_package(os.path.join(parent, name)))


def is_named_as_test_module(file: str) -> bool:
    file_name = os.path.basename(file)
    if not strip_extension(file_name).isidentifier():
        return False
    if any(fnmatch.fnmatch(file_name, pattern) for pattern in TEST_MODULE_PATTERNS):
        return True
    # A script such as `run_tests.py` has a name of this form too.
    return file_name.endswith("_tests.py") and file_contains(file, b" def test")


def discover_test_files() -> Iterator[str]:
    """Yield each folder's test modules, and then its `__init__.py` if that has `load_tests`."""
    for folder, subfolders, file_names in os.walk(os.curdir):
        if is_separate_project(folder, file_names):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if may_hold_tests(folder, name))

        is_in_test_folder = any(part in TEST_FOLDERS for part in folder.split(os.sep))
        for file_name in sorted(file_names):
            file = os.path.normpath(os.path.join(folder, file_name))
            # Outside a test folder, a name such as `testing.py` may belong to ordinary code.
            if is_named_as_test_module(file) and (is_in_test_folder or mentions_tests(file)):
                yield file

        init_file = os.path.normpath(os.path.join(folder, "__init__.py"))
        if "__init__.py" in file_names and file_contains(init_file, b"load_tests"):
            yield init_file


def select_test_files(selection: Selection) -> list[str]:
    files = [file for file in discover_test_files() if selection.is_everything or selection.is_in_selected_folder(file)]
    # A file that was asked for by name runs even if discovery would not find it.
    for path in selection.paths:
        if os.path.isfile(path) and path not in files:
            files.append(path)
    return files


def make_importable(file: str) -> str:
    """Put the folder above the file's top-level package on the path, and return the module's name.

    The name starts at that package and not at the project's folder. Otherwise an installed package
    named `test` or `tests` would shadow a folder of that name that is not a package.
    """
    import_root = os.path.dirname(file)
    while import_root and is_package(import_root):
        import_root = os.path.dirname(import_root)

    absolute_root = os.path.join(PROJECT_FOLDER, import_root)
    if absolute_root not in sys.path:
        sys.path.append(absolute_root)

    root_depth = len(import_root.split(os.sep)) if import_root else 0
    name_parts = strip_extension(file).split(os.sep)[root_depth:]
    return ".".join(name_parts).replace(".__init__", "")


def load_tests_from(file: str) -> list[unittest.TestCase]:
    module_name = make_importable(file)
    # If another folder's module has taken the name, import this one by its whole path.
    loaded_file = getattr(sys.modules.get(module_name), "__file__", None)
    if loaded_file is not None and not os.path.samefile(loaded_file, file):
        module_name = strip_extension(file).replace(os.sep, ".")

    module = importlib.import_module(module_name)
    suite = unittest.defaultTestLoader.loadTestsFromModule(module, pattern=UNITTEST_DEFAULT_PATTERN)
    return list(flatten(suite))


def is_from_test_module(test: unittest.TestCase) -> bool:
    module_name = type(test).__module__.rpartition(".")[2]
    return module_name.startswith("test")


def add_import_folders() -> None:
    """Put on the path the folders that the project's own `unittest discover` commands would."""
    with open(os.path.join(EXCHANGE_FOLDER, "import_folders.txt"), encoding="utf-8") as source:
        sys.path[1:1] = [os.path.join(PROJECT_FOLDER, folder) for folder in source.read().splitlines()]


def main() -> int:
    add_import_folders()
    selection = Selection()
    report = Report()
    recorder = Recorder(report)

    suite = unittest.TestSuite()
    for file in select_test_files(selection):
        try:
            tests = load_tests_from(file)
        except unittest.SkipTest:
            continue
        except (Exception, SystemExit):
            report.record_import_failure(file, describe_error(sys.exc_info()))
            recorder.has_failures = True
            continue

        # A package's `load_tests` may add the tests of its test modules, which would run twice.
        if file.endswith("__init__.py"):
            tests = [test for test in tests if not is_from_test_module(test)]
        suite.addTests([test for test in tests if recorder.announce_if_selected(test, file, selection)])

    suite.run(recorder)
    return report.finish(1 if recorder.has_failures else 0)


if __name__ == "__main__":
    sys.exit(main())
