"""Makes a virtual environment that can run the tests of the project in the current folder.

The `create` actions make the environment, and `install` then adds the dependencies. A project that
declares no dependencies needs neither pip nor the network. `build-tools` keeps what it takes to
build the project again later. The suites of a project share one environment, so an action that has
run before only adds the packages that are missing.
"""

from __future__ import annotations

import argparse
import contextlib
import glob
import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.parse
from typing import NamedTuple

from patchproof_interpreter import choose_interpreter
from patchproof_locks import ensure_tool, export_lock_file, run_or_exit
from patchproof_project import Project, normalise, read_project, read_text
from patchproof_requirements import expand_to_packages, find_requirements

# uv does not read pip's variables, so their values are copied to the ones that it does read.
UV_VARIABLE_FOR_PIP_VARIABLE = {"PIP_INDEX_URL": "UV_DEFAULT_INDEX", "PIP_CERT": "SSL_CERT_FILE"}

# Editable installs need build tools that are at least this recent.
MIN_BUILD_TOOLS_DATE = "2023-06-01"
# Some build backends ask for these only when they make an editable install.
EDITABLE_BUILD_PACKAGES = ("wheel", "editables")
# The environment has this file once the project's dependencies are in it.
INSTALLED_MARKER = "dependencies-installed"
# From each of these versions of Python on, an older pytest than the one beside it cannot start.
MIN_PYTEST_BY_PYTHON = {(3, 14): (7, 3, 2), (3, 10): (6, 2, 5)}


class Options(argparse.Namespace):
    """The command line, and the project that it is about."""

    project: Project


class LocalInstall(NamedTuple):
    """A package that was installed from a folder."""

    name: str
    is_editable: bool


def ensure_pip(python: str) -> bool:
    """Add pip to the environment if it lacks it, and return whether pip is available."""
    if os.path.exists(os.path.join(os.path.dirname(python), "pip")):
        return True
    return subprocess.call([python, "-m", "ensurepip", "--default-pip"], stdout=subprocess.DEVNULL) == 0


def uv_date_options(as_of: str | None) -> list[str]:
    """Return the options that make uv ignore the releases after `as_of`."""
    if not as_of:
        return []
    options = ["--exclude-newer", as_of]
    # The build tools may be newer than the project, since they leave no trace in the environment.
    build_tools_date = max(as_of, MIN_BUILD_TOOLS_DATE)
    for package in ("setuptools", "wheel"):
        options += ["--exclude-newer-package", f"{package}={build_tools_date}"]
    return options


def run_pip(python: str, arguments: list[str]) -> None:
    """Run pip, and exit if it fails."""
    command = [python, "-m", "pip", "--disable-pip-version-check", "--no-input", *arguments]
    print("+", *command, flush=True)
    result = subprocess.run(command, check=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    sys.stdout.buffer.write(result.stdout)
    sys.stdout.flush()
    if result.returncode == 0:
        return

    # pip reports a failing index as a package without releases. Only its log tells them apart.
    if b"from versions: none" in result.stdout and b"Retrying" not in result.stdout:
        log_file = os.path.join(tempfile.mkdtemp(), "pip.log")
        subprocess.run([*command, "--log", log_file], check=False, capture_output=True)
        print(*re.findall(r"Could not fetch URL.*", read_text(log_file)), sep="\n", flush=True)
    sys.exit(result.returncode)


def with_local_folders(project: Project, requirements: list[str]) -> list[str]:
    """Replace each requirement that names a package of the repository, so that no index is asked for it."""
    packages = {package.name(): package for package in [project.package, *project.dependencies]}
    arguments = []
    for requirement in requirements:
        match = re.match(r"(\w[\w.-]*)\s*(\[.*?\])?", requirement)
        package = packages.get(normalise(match[1])) if match else None
        if match is None or package is None:
            arguments.append(requirement)
        elif package.allows_installing():
            arguments += ["-e", package.folder + (match[2] or "")]
    return arguments


def install(python: str, options: Options, requirements: list[str]) -> None:
    """Install with pip, unless there is none, or it takes uv to follow sources or to go back to a past day."""
    arguments = ["install", "--quiet", "--cache-dir", options.downloads]
    if options.project.has_uv_sources():
        requirements = with_local_folders(options.project, requirements)
    elif ensure_pip(python) and not options.as_of:
        run_pip(python, [*arguments, *requirements])
        return

    for pip_variable, uv_variable in UV_VARIABLE_FOR_PIP_VARIABLE.items():
        if pip_variable in os.environ:
            os.environ.setdefault(uv_variable, os.environ[pip_variable])
    uv = ensure_tool("uv", options.project, options.downloads)
    # Tests cannot write to the environment, so they would compile every package again and again.
    arguments.append("--compile-bytecode")
    run_or_exit(uv, "pip", *arguments, *requirements, "--python", python, *uv_date_options(options.as_of))


def find_in_site_packages(environment: str, pattern: str) -> list[str]:
    return sorted(glob.glob(os.path.join(glob.escape(environment), "lib", "*", "site-packages", pattern)))


def install_missing_packages(python: str, options: Options) -> None:
    """Install those of the packages on the command line that the environment lacks."""
    missing = [name for name in options.packages if not find_in_site_packages(options.environment, f"{name}-*-info")]
    if missing:
        install(python, options, missing)


def install_with_project_last(python: str, options: Options, requirements: list[str]) -> None:
    """Install everything, in two steps if there are both requirements files and the project itself.

    A listed tool may depend on a release of this very project. Installed in one step, the two would
    conflict. In two, the project replaces that release. With uv's sources, no such release may be used.
    """
    has_requirements_file = any(argument.startswith("-r") for argument in requirements)
    if has_requirements_file and "-e" in requirements and not options.project.has_uv_sources():
        project_index = requirements.index("-e")
        batches = [requirements[:project_index], requirements[project_index:]]
    else:
        batches = [requirements]

    for batch in batches:
        if batch:
            install(python, options, batch)


def install_over_pins(python: str, options: Options, pins: list[str], tools: list[str], essentials: list[str]) -> None:
    """Install everything. A lock file does not cover requirements files, so they may overrule its pins."""
    try:
        install_with_project_last(python, options, [*pins, *tools, *essentials])
    except SystemExit:
        if not pins or not any(argument.startswith("-r") for argument in tools):
            raise
        install(python, options, pins)
        install_with_project_last(python, options, [*tools, *essentials])


def editable_arguments(folders: list[str]) -> list[str]:
    return [argument for folder in folders for argument in ("-e", folder)]


def require_local_packages(python: str, options: Options) -> list[str]:
    """Return the requirements for the other packages of the repository that the project needs."""
    folders = options.project.dependency_folders()
    if not folders or options.project.has_uv_sources():
        return editable_arguments(folders)

    # pip takes an editable requirement and a path in another package's metadata for a conflict.
    # Once a package is installed, its name is enough, and pip asks no index for it.
    install(python, options, ["--no-deps", *editable_arguments(folders)])
    return [local_install.name for local_install in find_local_installs(options.environment).values()]


def install_dependencies(python: str, options: Options) -> None:
    pins = export_lock_file(options.project, options.downloads)
    requirements = find_requirements(options.project)
    users_files = [f"--requirement={file}" for file in options.requirements]
    essentials = [*require_local_packages(python, options), *requirements.project, *options.packages, *users_files]

    try:
        install_over_pins(python, options, pins, requirements.tools, essentials)
    except SystemExit:
        if not options.as_of or not requirements.tools:
            raise
        # An install as of a past day is the host's last attempt, and a tool such as a withdrawn
        # linter must not stop it. So install each tool that still can be. A test that needs one of
        # the others will fail.
        for package in expand_to_packages(requirements.tools):
            with contextlib.suppress(SystemExit):
                install(python, options, [package])
        install_with_project_last(python, options, [*pins, *essentials])


def find_local_installs(environment: str) -> dict[str, LocalInstall]:
    """Return the packages that were installed from folders, by their folders."""
    installs = {}
    for file in find_in_site_packages(environment, os.path.join("*", "direct_url.json")):
        origin = json.loads(read_text(file))
        if "dir_info" in origin:
            path = urllib.parse.unquote(urllib.parse.urlparse(origin["url"]).path)
            folder = os.path.realpath(os.path.join(path, origin.get("subdirectory", "")))
            name = os.path.basename(os.path.dirname(file)).partition("-")[0]
            installs[folder] = LocalInstall(name, bool(origin["dir_info"].get("editable")))
    return installs


def make_local_packages_editable(python: str, options: Options) -> None:
    """Install again in place each package that was copied or replaced by a release, so that it follows the tree."""
    installs = find_local_installs(options.environment)
    folders = [folder for folder, local_install in installs.items() if not local_install.is_editable]
    folders += [folder for folder in options.project.dependency_folders() if os.path.realpath(folder) not in installs]
    if folders:
        install(python, options, ["--no-deps", *editable_arguments(folders)])


def installed_version(environment: str, pattern: str) -> tuple[int, ...]:
    """Return the numbers in the name of the environment's first folder that matches, or none."""
    paths = glob.glob(os.path.join(glob.escape(environment), pattern))
    return tuple(map(int, re.findall(r"\d+", os.path.basename(paths[0])))) if paths else ()


def replace_outdated_pytest(python: str, options: Options) -> None:
    """Replace a pytest that the project pins, and that cannot start on this Python, with the nearest that can."""
    python_version = installed_version(options.environment, "lib/python*")
    pytest_version = installed_version(options.environment, "lib/*/site-packages/pytest-[0-9]*-info")
    minimums = (pytest for since, pytest in MIN_PYTEST_BY_PYTHON.items() if python_version >= since)
    minimum = next(minimums, ())
    if pytest_version and pytest_version < minimum:
        # That release may be later than the day that the other dependencies are from.
        options.as_of = None
        install(python, options, ["pytest==" + ".".join(map(str, minimum))])


def install_project(python: str, options: Options) -> None:
    marker = os.path.join(options.environment, INSTALLED_MARKER)
    if os.path.exists(marker):
        install_missing_packages(python, options)
        return
    if options.project.package.pyproject is None:
        sys.exit("error: pyproject.toml is not valid TOML")

    install_dependencies(python, options)
    make_local_packages_editable(python, options)
    replace_outdated_pytest(python, options)
    open(marker, "wb").close()


def install_build_tools(python: str, options: Options) -> None:
    """Install the build's requirements into a folder of their own, where tests do not see them."""
    folder = os.path.join(options.environment, "build-tools")
    if os.path.isdir(folder):
        return
    # Editable builds need tools of today. Without any, the host learns that it cannot build again.
    options.as_of = None
    with contextlib.suppress(SystemExit):
        install(python, options, ["--target", folder, *options.packages])
        install(python, options, ["--target", folder, *EDITABLE_BUILD_PACKAGES])


def write_path_file(environment: str, name: str, line: str) -> None:
    """Write a file with which Python extends its search path when it starts in the environment."""
    for site_packages in find_in_site_packages(environment, ""):
        with open(os.path.join(site_packages, name), "w", encoding="utf-8") as path_file:
            path_file.write(line)


def create_environment(python: str, options: Options) -> None:
    if not os.path.exists(python):
        interpreter = choose_interpreter(options.project, options.as_of)
        run_or_exit(interpreter, "-I", "-m", "venv", "--without-pip", options.environment)
    if options.action == "create-with-pip":
        if not ensure_pip(python):
            install(python, options, ["pip"])
        install_missing_packages(python, options)
    if os.path.isdir("src") and not options.project.is_installable(options.project.package):
        write_path_file(options.environment, "project.pth", os.path.abspath("src"))
    # patchproof_version.py makes this folder for a tree that has another version than was installed.
    folder = ascii(options.metadata)
    line = f"import os, sys; os.path.isdir({folder}) and sys.path.insert(0, {folder})"
    write_path_file(options.environment, "project-metadata.pth", line)


def parse_options() -> Options:
    parser = argparse.ArgumentParser()
    parser.add_argument("action", choices=["create", "create-with-pip", "build-tools", "install"])
    parser.add_argument("environment")
    parser.add_argument("downloads")
    parser.add_argument("packages", nargs="*")
    parser.add_argument("--as-of")
    parser.add_argument("--metadata")
    parser.add_argument("--requirements", action="append", default=[])
    return parser.parse_args(namespace=Options(project=read_project()))


def main() -> None:
    options = parse_options()
    python = os.path.join(options.environment, "bin", "python")
    if options.action == "install":
        install_project(python, options)
    elif options.action == "build-tools":
        install_build_tools(python, options)
    else:
        create_environment(python, options)


if __name__ == "__main__":
    main()
