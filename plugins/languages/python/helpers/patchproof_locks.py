"""Reads the pins in a project's lock file with uv or Poetry, and installs those tools when they are needed."""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys

from patchproof_interpreter import interpreter_for_tools
from patchproof_project import Project

UV_EXPORT = ("export", "--frozen", "--no-hashes", "--no-emit-workspace", "--no-python-downloads")
POETRY_EXPORT = ("export", "--without-hashes", "--all-extras", "--all-groups")
POETRY_PACKAGES = ["poetry", "poetry-plugin-export"]


def run_or_exit(*command: str) -> None:
    print("+", *command, flush=True)
    status = subprocess.call(command)
    if status != 0:
        sys.exit(status)


def uv_requirement(project: Project) -> str:
    """uv refuses to work on a project that asks for another version of it."""
    version = str(project.workspace_root.table("tool", "uv").get("required-version", ""))
    return f"uv=={version}" if version[:1].isdigit() else f"uv {version}".strip()


def ensure_tool(name: str, project: Project, downloads: str) -> str:
    """Return the path of uv or Poetry, installing it into a separate environment if necessary."""
    # The user's Poetry may lack the export plugin, so only the user's uv is used.
    users_tool = shutil.which(name) if name == "uv" else None
    if users_tool:
        return users_tool

    interpreter = interpreter_for_tools()
    packages = [uv_requirement(project)] if name == "uv" else POETRY_PACKAGES
    # Later set-ups may not see this interpreter. Poetry needs it to run, and uv does not.
    identity = packages if name == "uv" else [interpreter, os.path.getmtime(interpreter)]
    tool_environment = os.path.join(downloads, f"{name}-{hashlib.sha256(ascii(identity).encode()).hexdigest()[:12]}")
    path = os.path.join(tool_environment, "bin", name)

    # The plugin is installed after Poetry's program, so that program does not show that all went well.
    marker = os.path.join(tool_environment, "complete")
    if not os.path.exists(marker):
        run_or_exit(interpreter, "-I", "-m", "venv", "--clear", tool_environment)
        python = os.path.join(tool_environment, "bin", "python")
        run_or_exit(python, "-m", "pip", "install", "--quiet", "--cache-dir", downloads, *packages)
        open(marker, "wb").close()
    return path


def export(folder: str, commands: list[list[str]]) -> list[str]:
    """Return the lines that the first of the commands to succeed prints."""
    for command in commands:
        result = subprocess.run(command, cwd=folder, check=False, stdout=subprocess.PIPE, encoding="utf-8")
        if result.returncode == 0:
            return result.stdout.splitlines()
    return []


def as_file_arguments(option: str, lines: list[str]) -> list[str]:
    """Write the lines into a file, and return the arguments that give it to pip with `option`."""
    if not lines:
        return []
    path = os.path.join(os.environ["TMPDIR"], f"locked{option}.txt")
    with open(path, "w", encoding="utf-8") as file:
        file.write("\n".join(lines))
    return [f"{option}{path}"]


def without_paths(lines: list[str]) -> list[str]:
    return [line for line in lines if not line.startswith((".", "-e "))]


def export_uv_lock(project: Project, lock_folder: str, downloads: str) -> list[str]:
    command = [ensure_tool("uv", project, downloads), *UV_EXPORT]
    # Extras and groups may conflict with each other, and the default ones never do.
    choices = [[*command, "--all-extras", "--all-groups"], command]
    pins = export(project.package.folder, choices)
    if not project.has_uv_sources():
        return as_file_arguments("-r", pins)

    # What the other packages of the workspace bring along gets its locked version too.
    constraints = export(lock_folder, [[*choice, "--all-packages"] for choice in choices])
    return as_file_arguments("-r", without_paths(pins)) + as_file_arguments("-c", without_paths(constraints))


def export_lock_file(project: Project, downloads: str) -> list[str]:
    """Return the arguments that install what the lock file of the project, or else of its workspace, pins."""
    has_lock_file = project.package.has_file("uv.lock") or project.package.has_file("poetry.lock")
    owner = project.package if has_lock_file else project.workspace_root

    arguments = export_uv_lock(project, owner.folder, downloads) if owner.has_file("uv.lock") else []
    if not arguments and owner.has_file("poetry.lock"):
        command = [ensure_tool("poetry", project, downloads), *POETRY_EXPORT]
        arguments = as_file_arguments("-r", export(owner.folder, [command]))
    return arguments
