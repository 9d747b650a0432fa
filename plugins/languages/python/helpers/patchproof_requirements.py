"""What the project in the current folder declares that its tests need."""

from __future__ import annotations

import configparser
import glob
import importlib
import os
import re
from typing import Any

TEST_NAMES = ("test", "tests", "testing")
DEVELOPMENT_NAMES = ("dev", "develop", "development")
REQUIREMENT_FILES = (
    "requirements[-_]{}.txt",
    "{}[-_]requirements.txt",
    "requirements/{}.txt",
    "{}/requirements.txt",
)


def read(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as source:
        return source.read()


def read_pyproject() -> dict[str, Any]:
    for parser in ("tomllib", "tomli", "pip._vendor.tomli"):
        try:
            return dict(importlib.import_module(parser).loads(read("pyproject.toml")))
        except ImportError:
            continue
    return {}


def is_installable() -> bool:
    declared = re.search(r"^\[(project|build-system|tool\.poetry)\]", read("pyproject.toml"), re.MULTILINE)
    unpackaged = re.search(r"^package(-mode)?\s*=\s*false", read("pyproject.toml"), re.MULTILINE)
    return os.path.isfile("setup.py") or bool(declared and not unpackaged)


def requirement_files(names: tuple[str, ...]) -> list[str]:
    patterns = [pattern.format(name) for name in names for pattern in REQUIREMENT_FILES]
    return [f"-r{file}" for pattern in patterns for file in sorted(glob.glob(pattern))]


def group_members(groups: dict[str, Any], name: str) -> list[str]:
    others = {key: value for key, value in groups.items() if key != name}
    members = []
    for entry in groups.get(name, []):
        members += [entry] if isinstance(entry, str) else group_members(others, entry["include-group"])
    return members


def extras(pyproject: dict[str, Any], names: tuple[str, ...]) -> list[str]:
    """setup.py computes its extras, so take any likely name there; an unknown extra is only a warning."""
    declared = set(pyproject.get("project", {}).get("optional-dependencies", {}))
    declared |= set(re.findall(r"""["'](\w+)["']\s*(?::|\]\s*=)""", read("setup.py")))
    declared |= set(re.findall(r"^(\w+)\s*=", read("setup.cfg"), re.MULTILINE))
    return [name for name in names if name in declared]


def tox_setting(name: str) -> list[str]:
    """The lines of a setting of tox that hold for every environment."""
    settings = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        settings.read_string(read("tox.ini"))
    except configparser.Error:
        return []
    lines = settings.get("testenv", name, fallback="").replace("{toxinidir}", ".").splitlines()
    plain = [line.strip() for line in lines if line.strip() and not re.search(r"[{]|^[\w,!-]+:", line)]
    return [re.sub(r"^-U?([rc])\s*", r"-\1", line) for line in plain]


def requirements() -> tuple[list[str], list[str]]:
    """Arguments for `pip install`: the tools, and the project with its own needs.

    Development dependencies stand in where none are named for tests.
    """
    pyproject, installable = read_pyproject(), is_installable()
    for names in (TEST_NAMES, DEVELOPMENT_NAMES):
        chosen = extras(pyproject, names) + ",".join(tox_setting("extras")).replace(",", " ").split()
        chosen = chosen if installable else []
        tools = requirement_files(names)
        tools += [member for name in names for member in group_members(pyproject.get("dependency-groups", {}), name)]
        tools += tox_setting("deps") if not chosen and not tools else []
        if chosen or tools:
            break
    own = ["-rrequirements.txt"] if os.path.isfile("requirements.txt") else []
    if installable:
        return tools, [*own, "-e", f".[{','.join(chosen)}]" if chosen else "."]
    return tools, [*own, *pyproject.get("project", {}).get("dependencies", [])]


def one_by_one(tools: list[str]) -> list[str]:
    """With each requirements file replaced by the packages that it names."""
    singles = []
    for tool in tools:
        lines = [line.split(" #")[0].strip() for line in read(tool[2:]).splitlines()] if tool[:2] == "-r" else [tool]
        singles += [line for line in lines if line and line[0] not in "#-"]
    return singles
