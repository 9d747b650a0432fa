"""Reads the selection of tests and writes the report, for all of the driver scripts.

Both files are in the exchange folder, beside this one. The SDK's `events` module describes their
formats. Each event is written at once, so a crash leaves the name of the test that was running.
"""

from __future__ import annotations

import json
import os
import re
from typing import Callable

EXCHANGE_FOLDER = os.path.dirname(os.path.abspath(__file__))
MAX_MESSAGE_CHARS = 4000
# Failed tests end with this status, which leaves the usual 1 to show that something failed at exit.
FAILED_TESTS_STATUS = 100
# This matches how doctest tells of an exception, or else of the wrong output.
DOCTEST_RESULT = re.compile(
    r"^Exception raised:\n((?: .*\n?)+)|^UNEXPECTED EXCEPTION: (.*)"
    r"|^(?:Expected(?::| nothing)|Differences \().*\n(?:(?: |Got).*\n?)+",
    re.MULTILINE,
)


class Selection:
    """The files, folders and tests that the host asked for, without those that this tree lacks."""

    def __init__(self) -> None:
        with open(os.path.join(EXCHANGE_FOLDER, "selection.json"), encoding="utf-8") as source:
            rows = json.load(source)
        self.is_everything = rows is None

        # Each key is a path and a test's name, which is None if the whole path is selected. Its
        # value lists the ids of that test's cases that must not run.
        self._excluded_ids: dict[tuple[str, str | None], list[str]] = {}
        for path, name, excluded_ids in rows or []:
            if path and os.path.exists(path):
                self._excluded_ids[path, name] = excluded_ids

        self.paths = sorted({path for path, _ in self._excluded_ids})
        self._folder_prefixes = tuple(os.path.join(path, "") for path in self.paths if os.path.isdir(path))

    def is_in_selected_folder(self, file: str) -> bool:
        return file.startswith(self._folder_prefixes)

    def includes(self, case_id: str, file: str, name: str) -> bool:
        is_file_selected = (file, None) in self._excluded_ids
        if self.is_everything or is_file_selected or self.is_in_selected_folder(file):
            return True

        is_test_selected = (file, name) in self._excluded_ids
        return is_test_selected and case_id not in self._excluded_ids[file, name]


class Report:
    """Appends events to `report.jsonl`."""

    def __init__(self) -> None:
        # Tests may patch the standard library, so keep the real functions from before they run.
        self._write = os.write
        self._getpid = os.getpid
        self._encode: Callable[[object], str] = json.JSONEncoder().encode

        self._driver_pid = os.getpid()
        path = os.path.join(EXCHANGE_FOLDER, "report.jsonl")
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._case_ids: list[str] = []
        # This holds the file and the name of each case.
        self._tests: list[tuple[str, str]] = []

    def announce(self, case_id: str, file: str, name: str) -> int:
        """Report that a case is going to run, and return the index to pass to `record`."""
        index = len(self._case_ids)
        self._emit(event="due", index=index, id=case_id, file=file, name=name)
        self._case_ids.append(case_id)
        self._tests.append((file, name))
        return index

    def record(self, index: int, event: str, message: str = "") -> None:
        """Report that a case "began", "passed", "failed" or was "skipped"."""
        self._emit(event=event, index=index, id=self._case_ids[index], message=shorten(message))

    def record_subtest(self, parent_index: int, label: str, outcome: str, message: str) -> None:
        """Report a subtest as a case of its own, so that one which fails cannot hide another."""
        file, name = self._tests[parent_index]
        index = self.announce(f"{self._case_ids[parent_index]} {label}", file, name)
        self.record(index, outcome, message)

    def record_import_failure(self, file: str, message: str) -> None:
        """Report a file that could not be imported. An empty `file` means the whole project."""
        self._emit(event="unbuilt", file=file, message=shorten(message))

    def record_outside_failure(self, file: str, message: str) -> None:
        """Report a failure that belongs to no test. An empty `file` means the whole project."""
        self._emit(event="outside", file=file, message=shorten(message))

    def finish(self, exit_status: int) -> int:
        """Report the end of the run. The driver must then exit with the status that is returned."""
        if exit_status == 1:
            exit_status = FAILED_TESTS_STATUS
        self._emit(event="end", index=len(self._case_ids), status=exit_status)
        return exit_status

    def _emit(self, **fields: object) -> None:
        # A test may fork, and the child process must not write to the report.
        if self._getpid() != self._driver_pid:
            return

        for key, value in fields.items():
            if isinstance(value, str):
                # Escape lone surrogates, which the host's JSON parser would reject.
                fields[key] = value.encode("utf-8", "backslashreplace").decode("utf-8")
        line = self._encode(fields) + "\n"
        self._write(self._descriptor, line.encode("ascii"))


def doctest_cause(details: str) -> str:
    """Put what a failed doctest expected and what it got on one line, or return "" for another test."""
    match = DOCTEST_RESULT.search(details)
    if match is None:
        return ""
    exception = match.group(1) or match.group(2)
    if exception:
        # A traceback ends with its exception.
        return exception.strip().splitlines()[-1].strip()
    return " ".join(match.group(0).split())


def shorten(message: str) -> str:
    """Cut the middle out of a long message, keeping the cause and the end of the traceback."""
    if len(message) <= MAX_MESSAGE_CHARS:
        return message
    head_length = MAX_MESSAGE_CHARS // 4
    tail_length = MAX_MESSAGE_CHARS - head_length
    return message[:head_length] + "\n[...]\n" + message[-tail_length:]
