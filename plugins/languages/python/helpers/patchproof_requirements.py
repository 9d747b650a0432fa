"""Works out what the tests of the project in the current folder need, from its manifests."""

from __future__ import annotations

import configparser
import glob
import os
import re
from typing import Any, NamedTuple

from patchproof_project import Package, Project, read_text

# Projects use these names for extras, for dependency groups and in requirements files' names.
TEST_GROUP_NAMES = ("test", "tests", "testing")
DEVELOPMENT_GROUP_NAMES = ("dev", "develop", "development")
REQUIREMENTS_FILE_PATTERNS = (
    "requirements[-_]{}.txt",
    "{}[-_]requirements.txt",
    "requirements/{}.txt",
    "{}/requirements.txt",
)
# This matches a path in a requirement of PDM's, as in `-e file:///${PROJECT_ROOT}/libs/money`.
PDM_PATH = re.compile(r"\$\{PROJECT_ROOT\}/?([^#;\s\[]*)")


class Requirements(NamedTuple):
    """Two lists of arguments for `pip install`.

    `tools` installs what is listed for testing or development. `project` installs the project with
    its dependencies.
    """

    tools: list[str]
    project: list[str]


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
    if name == "extras":
        # A line such as `crypto: crypto` has tox run the tests both with and without that extra.
        value = re.sub(r"(?m)^([\w-]+):\s*\1$", r"\1", value)
    for line in value.splitlines():
        has_substitution = "{" in line
        is_conditional = re.search(r"^[\w,!-]+:", line)
        if line.strip() and not has_substitution and not is_conditional:
            # Each line becomes one argument, so `-r file` and `-Ur file` must become `-rfile`.
            lines.append(re.sub(r"^-U?([rc])\s*", r"-\1", line.strip()))
    return lines


def find_extras(package: Package, group_names: tuple[str, ...]) -> list[str]:
    """Return the project's extras that have one of the names, and those that tox installs."""
    declared_names = set(package.table("project", "optional-dependencies"))
    # setup.py computes its extras, so every key in it counts. pip only warns of an unknown extra.
    declared_names |= set(re.findall(r"""["'](\w+)["']\s*(?::|\]\s*=)""", read_text("setup.py")))
    declared_names |= set(re.findall(r"^(\w+)\s*=", read_text("setup.cfg"), re.MULTILINE))

    extras = [name for name in group_names if name in declared_names]
    for line in tox_setting("extras"):
        extras += line.replace(",", " ").split()
    return extras


def without_pdm_paths(package: Package, requirements: list[str]) -> list[str]:
    """Replace each of PDM's paths with a plain one. A folder is left out, since it is installed already."""
    plain_requirements = []
    for requirement in requirements:
        match = PDM_PATH.search(requirement)
        if match is None:
            plain_requirements.append(requirement)
        elif not os.path.isdir(os.path.join(package.folder, match[1])):
            plain_requirements.append(os.path.join(package.folder, match[1]))
    return plain_requirements


def group_requirements(package: Package, group_names: tuple[str, ...]) -> list[str]:
    """Return the members of the package's dependency groups that have one of the names."""
    groups = package.table("dependency-groups")
    requirements = []
    for name in group_names:
        requirements += dependency_group_members(groups, name)
        # PDM and uv had tables of their own for this before there was a standard.
        requirements += package.table("tool", "pdm", "dev-dependencies").get(name, [])
        if name == "dev":
            requirements += package.table("tool", "uv").get("dev-dependencies", [])
    return without_pdm_paths(package, requirements)


def extra_requirements(package: Package, names: tuple[str, ...]) -> list[str]:
    """Return the members of the package's extras that have one of the names."""
    extras = package.table("project", "optional-dependencies")
    return without_pdm_paths(package, [requirement for name in names for requirement in extras.get(name, [])])


def find_requirements(project: Project) -> Requirements:
    """Collect the test dependencies, or the development dependencies if there are none."""
    package = project.package
    is_installable = project.is_installable(package)

    for group_names in (TEST_GROUP_NAMES, DEVELOPMENT_GROUP_NAMES):
        extras = find_extras(package, group_names) if is_installable else []
        tools = requirements_file_arguments(group_names) + group_requirements(package, group_names)
        if not is_installable:
            tools += extra_requirements(package, group_names)
        if not extras and not tools:
            tools = tox_setting("deps")
        if extras or tools:
            break
    for other in project.tool_lists:
        tools += group_requirements(other, TEST_GROUP_NAMES + DEVELOPMENT_GROUP_NAMES)
        tools += extra_requirements(other, TEST_GROUP_NAMES + DEVELOPMENT_GROUP_NAMES)

    essentials = ["-rrequirements.txt"] if os.path.isfile("requirements.txt") else []
    for needed in [package, *project.dependencies]:
        if not project.is_installable(needed):
            essentials += without_pdm_paths(needed, needed.table("project").get("dependencies", []))
    if extras:
        essentials += ["-e", f".[{','.join(extras)}]"]
    elif is_installable:
        essentials += ["-e", "."]
    return Requirements(tools, essentials)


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
