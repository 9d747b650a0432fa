"""Makes a virtual environment that can run the tests of the project in the current folder.

The `create` actions make the environment, and `install` then adds the dependencies. A project that
declares no dependencies needs neither pip nor the network. `build-tools` keeps what it takes to
build the project again later.
"""

from __future__ import annotations

import argparse
import contextlib
import glob
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.parse

from patchproof_requirements import expand_to_packages, find_requirements, is_installable, read_text

# For each kind of lock file, this command prints its pins in the format of requirements.txt.
LOCK_EXPORT_COMMANDS = {
    "uv.lock": ("uv", "export", "--frozen", "--no-hashes", "--no-emit-workspace", "--all-extras", "--all-groups"),
    "poetry.lock": ("poetry", "export", "--without-hashes", "--all-extras", "--all-groups"),
}
TOOL_PACKAGES = {"uv": ["uv"], "poetry": ["poetry", "poetry-plugin-export"]}
# uv does not read pip's variables, so their values are copied to the ones that it does read.
UV_VARIABLE_FOR_PIP_VARIABLE = {"PIP_INDEX_URL": "UV_DEFAULT_INDEX", "PIP_CERT": "SSL_CERT_FILE"}

# uv cannot install for a Python older than 3.8.
MIN_MINOR_VERSION = 8
# Python 3.8 came out late in 2019, and a new version has followed every year. Most packages have
# wheels for a version by the next April, so 3.N is usable from April of the year 2012 + N.
MINOR_VERSION_BASE_YEAR = 2012
WHEELS_READY_MONTH = "04"
# Editable installs need build tools that are at least this recent.
MIN_BUILD_TOOLS_DATE = "2023-06-01"
# Some build backends ask for these only when they make an editable install.
EDITABLE_BUILD_PACKAGES = ("wheel", "editables")


def run_or_exit(*command: str) -> None:
    print("+", *command, flush=True)
    status = subprocess.call(command)
    if status != 0:
        sys.exit(status)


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


def required_minor_version() -> int:
    """Return the oldest minor version of Python 3 that the project supports."""
    manifests = read_text("pyproject.toml") + read_text("setup.cfg") + read_text("setup.py")
    match = re.search(r"(?:requires-python|python_requires)\s*=\s*\W*>=\s*3\.(\d+)", manifests)
    return int(match[1]) if match else 0


def newest_minor_version_on(day: str) -> int:
    """Return the newest minor version that packages had wheels for on a day such as 2024-01-31."""
    year = int(day[:4])
    month = day[5:7]
    if month < WHEELS_READY_MONTH:
        year -= 1
    return year - MINOR_VERSION_BASE_YEAR


def choose_interpreter(as_of: str | None) -> str:
    """Pick the user's Python, unless it is too old for the project or too new for `as_of`."""
    required_version = required_minor_version()
    interpreters = find_interpreters()
    preferred_version = newest_minor_version_on(as_of) if as_of else sys.version_info[1]

    supported_versions = [version for version in interpreters if version >= required_version]
    if not supported_versions:
        return sys.executable

    versions_up_to_preferred = [version for version in supported_versions if version <= preferred_version]
    if versions_up_to_preferred:
        return interpreters[max(versions_up_to_preferred)]
    return interpreters[min(supported_versions)]


def ensure_pip(python: str) -> bool:
    """Add pip to the environment if it lacks it, and return whether pip is available."""
    if os.path.exists(os.path.join(os.path.dirname(python), "pip")):
        return True
    return subprocess.call([python, "-m", "ensurepip", "--default-pip"], stdout=subprocess.DEVNULL) == 0


def ensure_tool(name: str, downloads: str) -> str:
    """Return the path of uv or Poetry, installing it into a separate environment if necessary."""
    # The user's Poetry may lack the export plugin, so only the user's uv is used.
    users_tool = shutil.which(name) if name == "uv" else None
    tool_environment = os.path.join(downloads, f"{name}-tool")
    path = users_tool or os.path.join(tool_environment, "bin", name)

    if not os.path.exists(path):
        run_or_exit(sys.executable, "-I", "-m", "venv", "--clear", tool_environment)
        pip = os.path.join(tool_environment, "bin", "pip")
        run_or_exit(pip, "install", "--quiet", "--cache-dir", downloads, *TOOL_PACKAGES[name])
    return path


def export_lock_file(downloads: str) -> list[str]:
    """Return the arguments that install what the project's lock file pins, if it has one."""
    for lock_file, (tool_name, *arguments) in LOCK_EXPORT_COMMANDS.items():
        if not os.path.isfile(lock_file):
            continue
        pins_file = os.path.join(os.environ["TMPDIR"], "locked.txt")
        with open(pins_file, "w", encoding="utf-8") as output:
            status = subprocess.call([ensure_tool(tool_name, downloads), *arguments], stdout=output)
        if status == 0:
            return [f"-r{pins_file}"]
    return []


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


def install(python: str, options: argparse.Namespace, requirements: list[str]) -> None:
    """Install with pip, or with uv if there is no pip or the install is as of a past day."""
    arguments = ["install", "--quiet", "--cache-dir", options.downloads, *requirements]
    if ensure_pip(python) and not options.as_of:
        run_pip(python, arguments)
        return

    for pip_variable, uv_variable in UV_VARIABLE_FOR_PIP_VARIABLE.items():
        if pip_variable in os.environ:
            os.environ.setdefault(uv_variable, os.environ[pip_variable])
    uv = ensure_tool("uv", options.downloads)
    run_or_exit(uv, "pip", *arguments, "--python", python, *uv_date_options(options.as_of))


def install_with_project_last(python: str, options: argparse.Namespace, requirements: list[str]) -> None:
    """Install everything, in two steps if there are both requirements files and the project itself.

    A listed tool may depend on a release of this very project. Installed in one step, the two would
    conflict. In two, the project replaces that release.
    """
    has_requirements_file = any(argument.startswith("-r") for argument in requirements)
    if has_requirements_file and "-e" in requirements:
        project_index = requirements.index("-e")
        batches = [requirements[:project_index], requirements[project_index:]]
    else:
        batches = [requirements]

    for batch in batches:
        if batch:
            install(python, options, batch)


def install_dependencies(python: str, options: argparse.Namespace) -> None:
    pins = export_lock_file(options.downloads)
    requirements = find_requirements()
    users_files = [f"--requirement={file}" for file in options.requirements]
    essentials = [*requirements.project, *options.packages, *users_files]

    try:
        install_with_project_last(python, options, [*pins, *requirements.tools, *essentials])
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


def make_local_packages_editable(python: str, options: argparse.Namespace) -> None:
    """Install again in place each package that was copied from a folder, so that it follows the tree."""
    arguments = []
    pattern = os.path.join(glob.escape(options.environment), "lib", "*", "site-packages", "*", "direct_url.json")
    for file in sorted(glob.glob(pattern)):
        origin = json.loads(read_text(file))
        if "dir_info" in origin and not origin["dir_info"].get("editable"):
            folder = urllib.parse.unquote(urllib.parse.urlparse(origin["url"]).path)
            arguments += ["-e", os.path.join(folder, origin.get("subdirectory", ""))]
    if arguments:
        install(python, options, ["--no-deps", *arguments])


def install_build_tools(python: str, options: argparse.Namespace) -> None:
    """Install the build's requirements into a folder of their own, where tests do not see them."""
    folder = os.path.join(options.environment, "build-tools")
    # Editable builds need tools of today. Without any, the host learns that it cannot build again.
    options.as_of = None
    with contextlib.suppress(SystemExit):
        install(python, options, ["--target", folder, *options.packages])
        install(python, options, ["--target", folder, *EDITABLE_BUILD_PACKAGES])


def write_path_file(environment: str, name: str, line: str) -> None:
    """Write a file with which Python extends its search path when it starts in the environment."""
    for site_packages in glob.glob(os.path.join(glob.escape(environment), "lib", "*", "site-packages")):
        with open(os.path.join(site_packages, name), "w", encoding="utf-8") as path_file:
            path_file.write(line)


def create_environment(python: str, options: argparse.Namespace) -> None:
    run_or_exit(choose_interpreter(options.as_of), "-I", "-m", "venv", "--without-pip", options.environment)
    if options.action == "create-with-pip":
        install(python, options, ["pip", *options.packages])
    if os.path.isdir("src") and not is_installable():
        write_path_file(options.environment, "project.pth", os.path.abspath("src"))
    # patchproof_version.py makes this folder for a tree that has another version than was installed.
    folder = ascii(options.metadata)
    line = f"import os, sys; os.path.isdir({folder}) and sys.path.insert(0, {folder})"
    write_path_file(options.environment, "project-metadata.pth", line)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("action", choices=["create", "create-with-pip", "build-tools", "install"])
    parser.add_argument("environment")
    parser.add_argument("downloads")
    parser.add_argument("packages", nargs="*")
    parser.add_argument("--as-of")
    parser.add_argument("--metadata")
    parser.add_argument("--requirements", action="append", default=[])
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    python = os.path.join(options.environment, "bin", "python")
    if options.action == "install":
        install_dependencies(python, options)
        make_local_packages_editable(python, options)
    elif options.action == "build-tools":
        install_build_tools(python, options)
    else:
        create_environment(python, options)


if __name__ == "__main__":
    main()
