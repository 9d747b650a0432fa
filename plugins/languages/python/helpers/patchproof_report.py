"""The drivers' side of the exchange folder: the selection comes in and the report goes out.

Each event is written at once, so a crash leaves the name of the test that was running.
"""

from __future__ import annotations

import json
import os
from typing import Callable

EXCHANGE = os.path.dirname(os.path.abspath(__file__))
MESSAGE_LIMIT = 4000


class Selection:
    """The files and tests that were asked for, less those that this tree lacks."""

    def __init__(self) -> None:
        with open(os.path.join(EXCHANGE, "selection.json"), encoding="utf-8") as source:
            rows = json.load(source)
        self.everything = rows is None
        self.left_out = {(file, name): ids for file, name, ids in rows or [] if file and os.path.exists(file)}
        self.files = sorted({file for file, _ in self.left_out})
        self.folders = tuple(os.path.join(path, "") for path in self.files if os.path.isdir(path))

    def in_folder(self, file: str) -> bool:
        return file.startswith(self.folders)

    def includes(self, case_id: str, file: str, name: str) -> bool:
        if self.everything or (file, None) in self.left_out or self.in_folder(file):
            return True
        return case_id not in self.left_out.get((file, name), [case_id])


class Report:
    def __init__(self) -> None:
        # Tests patch the standard library, so take what is needed from it before they run.
        self._write, self._getpid = os.write, os.getpid
        self._encode: Callable[[object], str] = json.JSONEncoder().encode
        self._pid = os.getpid()
        self._file = os.open(os.path.join(EXCHANGE, "report.jsonl"), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._ids: list[str] = []

    def due(self, case_id: str, file: str, name: str) -> int:
        """Announce a case, and give the index by which to report on it."""
        self._emit(event="due", index=len(self._ids), id=case_id, file=file, name=name)
        self._ids.append(case_id)
        return len(self._ids) - 1

    def record(self, index: int, event: str, message: str = "") -> None:
        self._emit(event=event, index=index, id=self._ids[index], message=shorten(message))

    def unbuilt(self, file: str, message: str) -> None:
        self._emit(event="unbuilt", file=file, message=shorten(message))

    def end(self, status: int) -> int:
        self._emit(event="end", index=len(self._ids), status=status)
        return status

    def _emit(self, **fields: object) -> None:
        if self._getpid() != self._pid:
            return  # a child that a test forked
        for key, value in fields.items():
            if isinstance(value, str):
                fields[key] = value.encode("utf-8", "backslashreplace").decode("utf-8")
        self._write(self._file, (self._encode(fields) + "\n").encode("ascii"))


def shorten(text: str) -> str:
    if len(text) <= MESSAGE_LIMIT:
        return text
    return text[: MESSAGE_LIMIT // 4] + "\n[...]\n" + text[-MESSAGE_LIMIT * 3 // 4 :]
