"""Measures a whole process tree, and separately the test commands in it. It needs Linux."""

import contextlib
import ctypes
import os
import resource
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

LIBC = ctypes.CDLL(None, use_errno=True)
# These come from Linux's headers, where the last is called `__WALL`.
PR_SET_CHILD_SUBREAPER = 36
PTRACE_CONT = 7
PTRACE_SEIZE = 0x4206
WAIT_FOR_ALL_CHILDREN = 0x40000000

POLL_SECONDS = 0.03
TEST_PROGRAMS = (b"pytest", b"patchproof_driver.py")


@dataclass
class Measurement:
    """What one command used, together with all the processes that it started."""

    # The value of `time.perf_counter()` when the command started.
    start_time: float
    wall_seconds: float
    cpu_seconds: float
    # The peak memory of the largest single process.
    peak_mib: float
    # One entry for each test command.
    test_cpu_seconds: list[float]
    output: str


def measure(command: list[str], folder: Path, environment: dict[str, str]) -> Measurement:
    """Runs `command` in `folder`, and ends the benchmark if it fails."""
    # A sandbox leaves orphans. Unless this process adopts them, their time goes uncounted.
    LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    watcher = TestCommandWatcher()
    with tempfile.TemporaryFile() as log:
        earlier_cpu_seconds = children_cpu_seconds()
        start_time = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        watcher.start()
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start_time
        # This tells `Popen` not to wait for the process again.
        process.returncode = status
        watcher.stop()
        orphans_peak_kib = wait_for_orphans()
        log.seek(0)
        output = log.read().decode(errors="replace")

    if status != 0:
        raise SystemExit(f"{command[0]} failed: {output[-3000:]}")
    return Measurement(
        start_time=start_time,
        wall_seconds=wall_seconds,
        cpu_seconds=children_cpu_seconds() - earlier_cpu_seconds,
        peak_mib=max(usage.ru_maxrss, orphans_peak_kib) / 1024,
        test_cpu_seconds=watcher.cpu_seconds,
        output=output,
    )


def wait_for_orphans() -> int:
    """Waits until no child is left, and returns the peak memory of the largest, in KiB."""
    peak_kib = 0
    with contextlib.suppress(ChildProcessError):
        while True:
            _, _, usage = os.wait4(-1, 0)
            peak_kib = max(peak_kib, usage.ru_maxrss)
    return peak_kib


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class TestCommandWatcher:
    """Looks for new test commands among this process's descendants, and records their CPU time."""

    def __init__(self) -> None:
        self.cpu_seconds: list[float] = []
        self.ignored_pids = running_pids()
        self.stopped = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self.watch).start()

    def stop(self) -> None:
        self.stopped.set()

    def watch(self) -> None:
        while not self.stopped.wait(POLL_SECONDS):
            for pid in running_pids() - self.ignored_pids:
                # The process may end while it is being looked at.
                with contextlib.suppress(OSError):
                    if is_test_command(pid) and is_descendant(pid):
                        self.ignored_pids.add(pid)
                        threading.Thread(target=self.trace, args=(pid,)).start()

    def trace(self, pid: int) -> None:
        """Traces the process, because Linux tells a tracer what a process used when it ends.

        The tracer asks for no other event, so it does not slow the process down.
        """
        if LIBC.ptrace(PTRACE_SEIZE, pid, None, None) != 0:
            return
        while True:
            _, status, usage = os.wait4(pid, WAIT_FOR_ALL_CHILDREN)
            if not os.WIFSTOPPED(status):
                self.cpu_seconds.append(usage.ru_utime + usage.ru_stime)
                return
            # A traced process stops at each signal, until the tracer passes the signal on.
            signal = ctypes.c_void_p(os.WSTOPSIG(status))
            LIBC.ptrace(PTRACE_CONT, pid, None, signal)


def running_pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def is_test_command(pid: int) -> bool:
    """Recognizes both `python PROGRAM` and `python -m PROGRAM`."""
    program, *arguments = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
    if b"python" not in os.path.basename(program):
        return False
    return any(os.path.basename(argument) in TEST_PROGRAMS for argument in arguments[:2])


def is_descendant(pid: int) -> bool:
    while pid != 0:
        if pid == os.getpid():
            return True
        pid = parent_pid(pid)
    return False


def parent_pid(pid: int) -> int:
    # The file reads "PID (NAME) STATE PARENT ...", and the name may contain any character.
    stat = Path(f"/proc/{pid}/stat").read_text()
    _, _, after_name = stat.rpartition(")")
    return int(after_name.split()[1])
