"""Make a virtual environment that can run the tests of the project in the current folder.

A project that declares no dependencies needs neither pip nor the network.
"""

from __future__ import annotations

import argparse
import contextlib
import glob
import os
import re
import shutil
import subprocess
import sys

from patchproof_requirements import is_installable, one_by_one, read, requirements

LOCK_EXPORTS = {
    "uv.lock": ("uv", "export", "--frozen", "--no-hashes", "--no-emit-workspace", "--all-extras", "--all-groups"),
    "poetry.lock": ("poetry", "export", "--without-hashes", "--all-extras", "--all-groups"),
}
TOOL_PACKAGES = {"uv": ["uv"], "poetry": ["poetry", "poetry-plugin-export"]}


def run(*command: str) -> None:
    print("+", *command, flush=True)
    status = subprocess.call(command)
    if status != 0:
        sys.exit(status)


def interpreters() -> dict[int, str]:
    """The installed versions of Python 3 that uv can install for, by minor version."""
    folders = os.get_exec_path()
    managed = [os.path.join(os.path.dirname(folder), "versions", "*", "bin") for folder in folders]
    found = {sys.version_info[1]: sys.executable}
    for folder in [folder for folder in folders if not folder.endswith("shims")] + managed:
        for path in sorted(glob.glob(os.path.join(folder, "python3.*"))):
            match = re.fullmatch(r"python3\.(\d+)", os.path.basename(path))
            if match and int(match[1]) >= 8:
                found.setdefault(int(match[1]), path)
    return found


def choose_interpreter(as_of: str | None) -> str:
    """The user's own, unless it is older than the project allows or newer than the packages of that day."""
    declared = re.search(
        r"(?:requires-python|python_requires)\s*=\s*\W*>=\s*3\.(\d+)",
        read("pyproject.toml") + read("setup.cfg") + read("setup.py"),
    )
    allowed = {minor: path for minor, path in interpreters().items() if minor >= int(declared[1] if declared else 0)}
    # Python 3.8 came out late in 2019 and each later one a year on. Wheels for it follow by the spring.
    wanted = int(as_of[:4]) - 2012 - (as_of[5:7] < "04") if as_of else sys.version_info[1]
    minor = max((minor for minor in allowed if minor <= wanted), default=min(allowed, default=None))
    return allowed[minor] if minor is not None else sys.executable


def has_pip(python: str) -> bool:
    if os.path.exists(os.path.join(os.path.dirname(python), "pip")):
        return True
    return subprocess.call([python, "-m", "ensurepip", "--default-pip"], stdout=subprocess.DEVNULL) == 0


def tool(name: str, downloads: str) -> str:
    """The user's own uv, or else the tool in an environment of its own."""
    folder = os.path.join(downloads, f"{name}-tool")
    path = (name == "uv" and shutil.which(name)) or os.path.join(folder, "bin", name)
    if not os.path.exists(path):
        run(sys.executable, "-I", "-m", "venv", "--clear", folder)
        run(os.path.join(folder, "bin", "pip"), "install", "--quiet", "--cache-dir", downloads, *TOOL_PACKAGES[name])
    return path


def locked(downloads: str) -> list[str]:
    """Arguments that install what a lock file pins."""
    for lock, (name, *arguments) in LOCK_EXPORTS.items():
        if os.path.isfile(lock):
            pins = os.path.join(os.environ["TMPDIR"], "locked.txt")
            with open(pins, "w", encoding="utf-8") as output:
                if subprocess.call([tool(name, downloads), *arguments], stdout=output) == 0:
                    return [f"-r{pins}"]
    return []


def install(python: str, options: argparse.Namespace, arguments: list[str]) -> None:
    arguments = ["install", "--quiet", "--cache-dir", options.downloads, *arguments]
    if has_pip(python) and not options.as_of:
        run(python, "-m", "pip", "--disable-pip-version-check", "--no-input", *arguments)
        return
    for ours, theirs in (("UV_DEFAULT_INDEX", "PIP_INDEX_URL"), ("SSL_CERT_FILE", "PIP_CERT")):
        if theirs in os.environ:
            os.environ.setdefault(ours, os.environ[theirs])
    # An editable install needs newer build tools than an old project had, and they leave no trace.
    dated = ["--exclude-newer", options.as_of] if options.as_of else []
    for package in ("setuptools", "wheel") if options.as_of else ():
        dated += ["--exclude-newer-package", f"{package}={max(options.as_of, '2023-06-01')}"]
    run(tool("uv", options.downloads), "pip", *arguments, "--python", python, *dated)


def install_project(python: str, options: argparse.Namespace) -> None:
    def install_together(arguments: list[str]) -> None:
        # A listed tool may depend on a release of this very project, which the project then replaces.
        in_turn = "-e" in arguments and any(word.startswith("-r") for word in arguments)
        position = arguments.index("-e") if in_turn else 0
        for part in filter(None, (arguments[:position], arguments[position:])):
            install(python, options, part)

    pins, (tools, own) = locked(options.downloads), requirements()
    own += [*options.packages, *(f"--requirement={file}" for file in options.requirements)]
    try:
        install_together([*pins, *tools, *own])
    except SystemExit:
        if not (options.as_of and tools):
            raise
        # This is the last try, and a withdrawn linter must not stop it. A test that needs what is left out fails.
        for single in one_by_one(tools):
            with contextlib.suppress(SystemExit):
                install(python, options, [single])
        install_together([*pins, *own])


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("action", choices=["create", "create-with-pip", "install"])
    parser.add_argument("environment")
    parser.add_argument("downloads")
    parser.add_argument("packages", nargs="*")
    parser.add_argument("--as-of")
    parser.add_argument("--requirements", action="append", default=[])
    options = parser.parse_args()
    python = os.path.join(options.environment, "bin", "python")

    if options.action == "install":
        install_project(python, options)
        return
    run(choose_interpreter(options.as_of), "-I", "-m", "venv", "--without-pip", options.environment)
    if options.action == "create-with-pip":
        install(python, options, ["pip", *options.packages])
    if os.path.isdir("src") and not is_installable():
        for site in glob.glob(os.path.join(glob.escape(options.environment), "lib", "*", "site-packages")):
            with open(os.path.join(site, "project.pth"), "w", encoding="utf-8") as link:
                link.write(os.path.abspath("src"))


if __name__ == "__main__":
    main()
