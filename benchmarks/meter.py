"""Measures a whole process tree, and apart from it the test commands that it starts. Linux only."""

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
PR_SET_CHILD_SUBREAPER, PTRACE_CONT, PTRACE_SEIZE, WAIT_FOR_TRACED = 36, 7, 0x4206, 0x40000000
POLL_SECONDS = 0.03
TEST_PROGRAMS = (b"pytest", b"patchproof_driver.py")


@dataclass
class Reading:
    started: float
    wall: float
    cpu: float
    peak_mib: float
    """Of the largest one process."""
    tests: list[float]
    """The CPU seconds of each test command."""
    output: str


def is_ours(pid: int) -> bool:
    while pid not in (0, os.getpid()):
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    return pid != 0


def is_test_command(pid: int) -> bool:
    program, *words = Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")
    return b"python" in os.path.basename(program) and any(os.path.basename(word) in TEST_PROGRAMS for word in words[:2])


def follow(pid: int, costs: list[float]) -> None:
    """A tracer is told what a process used when it ends. It asks for no other event, so it slows nothing."""
    if LIBC.ptrace(PTRACE_SEIZE, pid, None, None) != 0:
        return
    while True:
        _, status, usage = os.wait4(pid, WAIT_FOR_TRACED)
        if not os.WIFSTOPPED(status):
            costs.append(usage.ru_utime + usage.ru_stime)
            return
        LIBC.ptrace(PTRACE_CONT, pid, None, ctypes.c_void_p(os.WSTOPSIG(status)))


def watch(known: set[str], ended: threading.Event, costs: list[float]) -> None:
    while not ended.wait(POLL_SECONDS):
        for name in filter(str.isdigit, set(os.listdir("/proc")) - known):
            with contextlib.suppress(OSError):
                if is_test_command(int(name)) and is_ours(int(name)):
                    known.add(name)
                    threading.Thread(target=follow, args=(int(name), costs)).start()


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], folder: Path, variables: dict[str, str]) -> Reading:
    # A sandbox leaves orphans, whose time would go uncounted.
    LIBC.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    tests: list[float] = []
    known = set(os.listdir("/proc"))
    with tempfile.TemporaryFile() as log:
        earlier, ended, started = children_cpu(), threading.Event(), time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        threading.Thread(target=watch, args=(known, ended, tests)).start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall, peak = time.perf_counter() - started, usage.ru_maxrss
        ended.set()
        with contextlib.suppress(ChildProcessError):
            while True:
                peak = max(peak, os.wait4(-1, 0)[2].ru_maxrss)
        log.seek(0)
        output = log.read().decode(errors="replace")
    if process.returncode != 0:
        raise SystemExit(f"{command[0]} failed: {output[-3000:]}")
    return Reading(started, wall, children_cpu() - earlier, peak / 1024, tests, output)
