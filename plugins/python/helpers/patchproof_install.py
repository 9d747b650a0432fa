"""Make a virtual environment that can run the tests of the project in the current folder.

Usage: patchproof_install.py ENVIRONMENT CACHE [PACKAGE...]

A project that declares no dependencies needs neither pip nor the network.
"""

from __future__ import annotations

import glob
import importlib
import os
import re
import shutil
import subprocess
import sys
import venv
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
    return [word for pattern in patterns for file in sorted(glob.glob(pattern)) for word in ("-r", file)]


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


def requirements() -> list[str]:
    """Arguments for `pip install`. Development dependencies stand in where none are named for tests."""
    pyproject, installable = read_pyproject(), is_installable()
    for names in (TEST_NAMES, DEVELOPMENT_NAMES):
        chosen = extras(pyproject, names) if installable else []
        wanted = requirement_files(names)
        wanted += [member for name in names for member in group_members(pyproject.get("dependency-groups", {}), name)]
        if chosen or wanted:
            break
    if os.path.isfile("requirements.txt"):
        wanted += ["-r", "requirements.txt"]
    if installable:
        return [*wanted, "-e", f".[{','.join(chosen)}]" if chosen else "."]
    return [*wanted, *pyproject.get("project", {}).get("dependencies", [])]


def run(*command: str) -> None:
    print("+", *command, flush=True)
    status = subprocess.call(command)
    if status != 0:
        sys.exit(status)


def install(python: str, cache: str, arguments: list[str]) -> None:
    options = ["--cache-dir", cache, *arguments]
    if subprocess.call([python, "-m", "ensurepip", "--default-pip"], stdout=subprocess.DEVNULL) == 0:
        run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-input", *options)
    elif shutil.which("uv"):
        run("uv", "pip", "install", "--quiet", "--python", python, *options)
    else:
        sys.exit("This Python cannot make an environment with pip. Install python3-venv or uv.")


def main() -> None:
    environment, cache, *packages = sys.argv[1:]
    venv.create(environment, symlinks=True)
    arguments = [*requirements(), *packages]
    if arguments:
        install(os.path.join(environment, "bin", "python"), cache, arguments)
    if os.path.isdir("src") and not is_installable():
        for site in glob.glob(os.path.join(glob.escape(environment), "lib", "*", "site-packages")):
            with open(os.path.join(site, "project.pth"), "w", encoding="utf-8") as link:
                link.write(os.path.abspath("src"))


if __name__ == "__main__":
    main()
