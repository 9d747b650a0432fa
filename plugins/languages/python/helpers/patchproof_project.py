"""Describes the project in the current folder, and the other packages of the repository that it needs.

The plugin writes that into `project.json`, beside this file.
"""

from __future__ import annotations

import json
import os
import re
from typing import Any, NamedTuple


def read_text(path: str) -> str:
    """Return a file's text, or an empty string if there is no such file."""
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as source:
        return source.read()


def normalise(name: str) -> str:
    """Write a package's name in the one form that all of its spellings share."""
    return re.sub(r"[-_.]+", "-", name).lower()


class Package(NamedTuple):
    """An absolute folder and its pyproject.toml, which is empty if it is missing and None if it is invalid."""

    folder: str
    pyproject: dict[str, Any] | None

    def table(self, *keys: str) -> dict[str, Any]:
        """Return the table that the keys lead to, which is empty if there is none."""
        table = self.pyproject or {}
        for key in keys:
            value = table.get(key)
            table = value if isinstance(value, dict) else {}
        return table

    def name(self) -> str:
        return normalise(str(self.table("project").get("name", "")))

    def has_file(self, name: str) -> bool:
        return os.path.isfile(os.path.join(self.folder, name))

    def allows_installing(self) -> bool:
        """Tell whether uv, Poetry and PDM take this for more than an application."""
        keys = {"uv": "package", "poetry": "package-mode", "pdm": "distribution"}
        return all(self.table("tool", tool).get(key) is not False for tool, key in keys.items())


class Project(NamedTuple):
    """A project's own package, and those around it. A project outside any workspace is its own root.

    The tests need the development tools that `tool_lists` name, and the packages in `dependencies`.
    """

    package: Package
    workspace_root: Package
    tool_lists: list[Package]
    dependencies: list[Package]

    def dependency_folders(self) -> list[str]:
        return [package.folder for package in self.dependencies if self.is_installable(package)]

    def has_uv_sources(self) -> bool:
        """Tell whether it takes uv to find some of the packages, because they are in the repository."""
        if self.workspace_root.table("tool", "uv", "workspace"):
            return True
        packages = [self.package, self.workspace_root]
        return bool(self.dependencies) and any(package.table("tool", "uv", "sources") for package in packages)

    def is_installable(self, package: Package) -> bool:
        """Tell whether one of the packages is meant to be installed."""
        if package.has_file("setup.py"):
            return True
        if not package.allows_installing():
            return False
        if package.table("build-system") or package.table("tool", "poetry"):
            return True

        # uv takes a package that does not say how it is built for an application.
        uses_uv = self.has_uv_sources() or self.workspace_root.has_file("uv.lock")
        asks_for_build = package.table("tool", "uv").get("package") or package.table("tool", "setuptools")
        return bool(package.table("project") and (asks_for_build or not uses_uv))


def read_project() -> Project:
    description = json.loads(read_text(os.path.join(os.path.dirname(__file__), "project.json")))
    return Project(
        package=Package(**description["package"]),
        workspace_root=Package(**description["workspace_root"]),
        tool_lists=[Package(**fields) for fields in description["tool_lists"]],
        dependencies=[Package(**fields) for fields in description["dependencies"]],
    )
