"""Works out what the tests of the project in the current folder need, from its manifests."""

from __future__ import annotations

import configparser
import glob
import importlib
import os
import re
from typing import Any, NamedTuple

# Projects use these names for extras, for dependency groups and in requirements files' names.
TEST_GROUP_NAMES = ("test", "tests", "testing")
DEVELOPMENT_GROUP_NAMES = ("dev", "develop", "development")
REQUIREMENTS_FILE_PATTERNS = (
    "requirements[-_]{}.txt",
    "{}[-_]requirements.txt",
    "requirements/{}.txt",
    "{}/requirements.txt",
)
# Python has a TOML parser only from 3.11 on, but pip carries a copy of one.
TOML_MODULES = ("tomllib", "tomli", "pip._vendor.tomli")


class Requirements(NamedTuple):
    """Two lists of arguments for `pip install`.

    `tools` installs what is listed for testing or development. `project` installs the project with
    its dependencies.
    """

    tools: list[str]
    project: list[str]


def read_text(path: str) -> str:
    """Return a file's text, or an empty string if there is no such file."""
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as source:
        return source.read()


def read_pyproject() -> dict[str, Any]:
    """Parse pyproject.toml. It counts as empty if this Python has no TOML parser."""
    for module_name in TOML_MODULES:
        try:
            toml = importlib.import_module(module_name)
            return dict(toml.loads(read_text("pyproject.toml")))
        except ImportError:
            continue
    return {}


def is_installable() -> bool:
    """Tell whether the project is a package that pip can install."""
    pyproject = read_text("pyproject.toml")
    declares_package = re.search(r"^\[(project|build-system|tool\.poetry)\]", pyproject, re.MULTILINE)
    # These are the settings with which uv and Poetry mark a project that is only an application.
    disables_packaging = re.search(r"^package(-mode)?\s*=\s*false", pyproject, re.MULTILINE)
    return os.path.isfile("setup.py") or bool(declares_package and not disables_packaging)


def requirements_file_arguments(group_names: tuple[str, ...]) -> list[str]:
    """Return a `-r` argument for each requirements file that is named after one of the groups."""
    arguments = []
    for name in group_names:
        for pattern in REQUIREMENTS_FILE_PATTERNS:
            arguments += [f"-r{file}" for file in sorted(glob.glob(pattern.format(name)))]
    return arguments


def dependency_group_members(groups: dict[str, Any], name: str) -> list[str]:
    """Return the packages in one of pyproject.toml's dependency groups and those it includes."""
    # Leaving this group out ends the recursion if groups include each other.
    other_groups = {key: value for key, value in groups.items() if key != name}
    members = []
    for entry in groups.get(name, []):
        if isinstance(entry, str):
            members.append(entry)
        else:
            members += dependency_group_members(other_groups, entry["include-group"])
    return members


def tox_setting(name: str) -> list[str]:
    """Return the lines of a setting in tox.ini that apply to every test environment."""
    config = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        config.read_string(read_text("tox.ini"))
    except configparser.Error:
        return []

    lines = []
    value = config.get("testenv", name, fallback="").replace("{toxinidir}", ".")
    for line in value.splitlines():
        has_substitution = "{" in line
        is_conditional = re.search(r"^[\w,!-]+:", line)
        if line.strip() and not has_substitution and not is_conditional:
            # Each line becomes one argument, so `-r file` and `-Ur file` must become `-rfile`.
            lines.append(re.sub(r"^-U?([rc])\s*", r"-\1", line.strip()))
    return lines


def find_extras(pyproject: dict[str, Any], group_names: tuple[str, ...]) -> list[str]:
    """Return the project's extras that have one of the names, and those that tox installs."""
    declared_names = set(pyproject.get("project", {}).get("optional-dependencies", {}))
    # setup.py computes its extras, so every key in it counts. pip only warns of an unknown extra.
    declared_names |= set(re.findall(r"""["'](\w+)["']\s*(?::|\]\s*=)""", read_text("setup.py")))
    declared_names |= set(re.findall(r"^(\w+)\s*=", read_text("setup.cfg"), re.MULTILINE))

    extras = [name for name in group_names if name in declared_names]
    for line in tox_setting("extras"):
        extras += line.replace(",", " ").split()
    return extras


def find_tools(pyproject: dict[str, Any], group_names: tuple[str, ...]) -> list[str]:
    """Return arguments for the requirements files and dependency groups with one of the names."""
    tools = requirements_file_arguments(group_names)
    for name in group_names:
        tools += dependency_group_members(pyproject.get("dependency-groups", {}), name)
    return tools


def find_requirements() -> Requirements:
    """Collect the test dependencies, or the development dependencies if there are none."""
    pyproject = read_pyproject()
    is_package = is_installable()

    for group_names in (TEST_GROUP_NAMES, DEVELOPMENT_GROUP_NAMES):
        extras = find_extras(pyproject, group_names) if is_package else []
        tools = find_tools(pyproject, group_names)
        if not extras and not tools:
            tools = tox_setting("deps")
        if extras or tools:
            break

    project = ["-rrequirements.txt"] if os.path.isfile("requirements.txt") else []
    if not is_package:
        project += pyproject.get("project", {}).get("dependencies", [])
    elif extras:
        project += ["-e", f".[{','.join(extras)}]"]
    else:
        project += ["-e", "."]
    return Requirements(tools, project)


def expand_to_packages(arguments: list[str]) -> list[str]:
    """Replace each `-r` argument with the packages that its file lists, and drop other options."""
    lines = []
    for argument in arguments:
        if argument.startswith("-r"):
            file_lines = read_text(argument[len("-r") :]).splitlines()
            lines += [line.split(" #")[0].strip() for line in file_lines]
        else:
            lines.append(argument)
    return [line for line in lines if line and not line.startswith(("#", "-"))]
