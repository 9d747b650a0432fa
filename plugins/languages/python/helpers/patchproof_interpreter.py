"""Finds the other Pythons of this machine, for the few cases in which the host's choice does not do."""

from __future__ import annotations

import glob
import os
import re
import subprocess
import sys

from patchproof_project import Project, read_text

# The host sets this if a version file, CI or the user asked for the Python that runs this script.
PINNED_VARIABLE = "PATCHPROOF_PYTHON_PINNED"
# uv cannot install for a Python older than 3.8.
MIN_MINOR_VERSION = 8
# Recent releases of Poetry need this one.
MIN_MINOR_VERSION_FOR_TOOLS = 10
# Python 3.8 came out late in 2019, and a new version has followed every year. Most packages have
# wheels for a version by the next April, so 3.N is usable from April of the year 2012 + N.
MINOR_VERSION_BASE_YEAR = 2012
WHEELS_READY_MONTH = "04"
# This matches the operator, the minor version and the patch version in a comparison such as `>=3.9.2`.
COMPARISON = re.compile(r"([<>=!~^]*)\s*\b3\.(\d+)(?:\.(\d+))?")


def find_interpreters() -> dict[int, str]:
    """Return the path of each installed Python 3, by its minor version."""
    path_folders = os.get_exec_path()
    # A version manager's shims may not work for every version, so look in its `versions` folder.
    folders = [folder for folder in path_folders if not folder.endswith("shims")]
    folders += [os.path.join(os.path.dirname(folder), "versions", "*", "bin") for folder in path_folders]

    interpreters = {sys.version_info[1]: sys.executable}
    for folder in folders:
        for path in sorted(glob.glob(os.path.join(folder, "python3.*"))):
            match = re.fullmatch(r"python3\.(\d+)", os.path.basename(path))
            if match and int(match[1]) >= MIN_MINOR_VERSION:
                interpreters.setdefault(int(match[1]), path)
    return interpreters


def patch_version(interpreter: str) -> int | None:
    """Return the third number of an interpreter's version, or None if the interpreter does not start."""
    try:
        return int(subprocess.check_output([interpreter, "-I", "-c", "import sys; print(sys.version_info[2])"]))
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None


def declared_ranges(project: Project) -> str:
    """Return every range of Python versions that the project and its packages declare."""
    ranges = []
    for package in [project.package, project.workspace_root, *project.dependencies]:
        ranges.append(package.table("project").get("requires-python"))
        ranges.append(package.table("tool", "poetry", "dependencies").get("python"))
        for name in ("setup.cfg", "setup.py", "Pipfile"):
            text = read_text(os.path.join(package.folder, name))
            ranges += re.findall(r"(?:python_requires|\npython_(?:full_)?version)[\"']?\s*[=:][\s(]*(.*)", text)
    return ",".join(map(str, ranges))


def allows_older_version(ranges: str, minor: int, patch: int) -> bool:
    """Tell whether the ranges allow a Python that is older than one that they do allow.

    No upper limit can rule such a version out. Of alternatives, only the newest is considered.
    """
    for operator, named_minor, named_patch in COMPARISON.findall(ranges):
        named_version = (int(named_minor), int(named_patch or 0))
        if operator == "!=":
            is_allowed = named_version != (minor, patch if named_patch else 0)
        elif operator == ">":
            is_allowed = (minor, patch) > named_version
        else:
            is_allowed = operator.startswith("<") or (minor, patch) >= named_version
        if not is_allowed:
            return False
    return True


def newest_minor_version_on(day: str) -> int:
    """Return the newest minor version that packages had wheels for on a day such as 2024-01-31."""
    year = int(day[:4])
    month = day[5:7]
    if month < WHEELS_READY_MONTH:
        year -= 1
    return year - MINOR_VERSION_BASE_YEAR


def choose_interpreter(project: Project, as_of: str | None) -> str:
    """Return the host's Python, unless that is too new for `as_of` and the project allows an older one."""
    if not as_of or PINNED_VARIABLE in os.environ:
        return sys.executable

    ranges = declared_ranges(project)
    chosen_minor = sys.version_info[1]
    chosen = sys.executable
    for minor, interpreter in sorted(find_interpreters().items(), reverse=True):
        if minor < chosen_minor and chosen_minor > newest_minor_version_on(as_of):
            patch = patch_version(interpreter)
            if patch is not None and allows_older_version(ranges, minor, patch):
                chosen_minor = minor
                chosen = interpreter
    return chosen


def interpreter_for_tools() -> str:
    """Return a Python that uv and Poetry work on, and that outlives the project's environment."""
    interpreters = find_interpreters()
    is_recent = sys.version_info[1] >= MIN_MINOR_VERSION_FOR_TOOLS
    return os.path.realpath(sys.executable if is_recent else interpreters[max(interpreters)])
