"""Keeps compiled modules in a cache that every tree can share, for all of the driver scripts.

Python's own cache goes by a file's size and time, so it can mistake one version for another. This
one finds an entry by the source's contents.
"""

from __future__ import annotations

import contextlib
import marshal
import os
import sys
import threading
import warnings
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash

# Tests may patch the standard library, so keep the real functions from before they run.
from io import FileIO
from os import getpid, replace
from types import CodeType
from typing import Any, Callable

from patchproof_report import EXCHANGE_FOLDER


def read_file(path: str) -> bytes:
    with FileIO(path) as file:
        return file.readall()


CACHE_FOLDER = os.fsdecode(read_file(os.path.join(EXCHANGE_FOLDER, "bytecode_folder.txt")))
INTERPRETER = (sys.version, sys.flags.optimize)


def cached_code(source: bytes, circumstances: object, compile_source: Callable[[], CodeType]) -> CodeType:
    """Return what `compile_source` does. `circumstances` are all that it depends on besides `source`."""
    key = ascii((INTERPRETER, circumstances)).encode() + source
    path = f"{CACHE_FOLDER}/{source_hash(key).hex()}"
    with contextlib.suppress(Exception):
        stored_code: CodeType = marshal.loads(read_file(path))
        return stored_code

    code = compile_if_silent(compile_source)
    if code is None:
        return compile_source()
    with contextlib.suppress(Exception):
        store(path, marshal.dumps(code))
    return code


def compile_if_silent(compile_source: Callable[[], CodeType]) -> CodeType | None:
    """Return None if compiling gives a warning, which a test may be looking for and a cache would hide."""
    # Catching warnings would also catch those of the other threads.
    if threading.active_count() > 1:
        return None
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always")
        code = compile_source()
    return None if caught_warnings else code


def store(path: str, contents: bytes) -> None:
    """Write an entry so that a process which is killed leaves no part of it."""
    partial_path = f"{path}.{getpid()}"
    with FileIO(partial_path, "w") as file:
        file.write(contents)
    replace(partial_path, path)


def cache_modules() -> None:
    """Make `import` use the cache for each module that has no bytecode of its own."""
    compile_module: Any = SourceFileLoader.source_to_code

    def source_to_code(loader: SourceFileLoader, source: object, *arguments: object, **options: object) -> Any:
        def compile_source() -> Any:
            return compile_module(loader, source, *arguments, **options)

        # Another tool's loader may pass a syntax tree that it has changed.
        if not isinstance(source, bytes):
            return compile_source()
        return cached_code(source, (arguments, options), compile_source)

    with contextlib.suppress(OSError):
        os.makedirs(CACHE_FOLDER, exist_ok=True)
    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign, assignment]


def cache_rewritten_modules(pytest_version: str) -> None:
    """Do the same for the tests and the plugins, whose assertions pytest rewrites.

    That step has no hook, so this replaces a private function, if it has the form that we know.
    """
    rewriting: Any = sys.modules.get("_pytest.assertion.rewrite")
    rewrite_file = getattr(rewriting, "_rewrite_test", None)
    if rewrite_file is None or rewrite_file.__code__.co_varnames[:2] != ("fn", "config"):
        return
    # The project may be pytest itself, and a patch could then change how it rewrites.
    if "site-packages" not in rewriting.__file__:
        return

    def describe_rewriter() -> object:
        return (rewriting.rewrite_asserts, rewriting.AssertionRewriter, dict(vars(rewriting.AssertionRewriter)))

    usual_rewriter = describe_rewriter()

    def rewrite_or_load(file: Any, config: Any) -> Any:
        # pytest needs the first value only to write bytecode of its own.
        if not sys.dont_write_bytecode or describe_rewriter() != usual_rewriter:
            return rewrite_file(file, config)
        circumstances = (str(file), pytest_version, config.getini("enable_assertion_pass_hook"))
        return None, cached_code(read_file(file), circumstances, lambda: rewrite_file(file, config)[1])

    rewriting._rewrite_test = rewrite_or_load
