"""An example extractor for Perl, written in Python. wit/context.wit documents each call.

The host has no grammar for Perl, so this uses regular expressions.
"""

from __future__ import annotations

import re

from wit_world import exports
from wit_world.exports.extractor import Definition, Fact, Kind, Outline, Source, Span
from wit_world.imports import repo

# The host wants byte offsets, so the patterns that give positions match bytes and not text.
DEFINITION = re.compile(
    rb"""
    ^(?:\#.*\n)*                  # The comment lines above a definition belong to it.
    (?:
        package[ ](?P<package>[\w:]+);
      | sub[ ](?P<sub>\w+)\b
        (?: .*}$ | (?s:.*?)^} )   # A sub ends on its first line, or at an unindented brace.
    )
    """,
    re.MULTILINE | re.VERBOSE,
)
CALL = re.compile(rb"(?<!sub )\b(\w+)\(")
# Pragmas such as `use strict` start with a lower-case letter, and are left out.
IMPORT = re.compile(r"^use ([A-Z][\w:]*)", re.MULTILINE)

MANIFESTS = ["cpanfile", "Makefile.PL"]
FRAMEWORKS = ["Catalyst", "Dancer2", "Mojolicious", "Moose"]


def find_definitions(code: bytes) -> list[Definition]:
    """Find the packages and the subs. A sub's scope is the last package declared above it."""
    definitions = []
    package = ""
    for match in DEFINITION.finditer(code):
        span = Span(match.start(), match.end())
        if match["package"]:
            package = match["package"].decode()
            definition = Definition(
                name=package,
                scope="",
                kind=Kind.MODULE,
                whole=span,
                named_at=match.start("package"),
            )
        else:
            definition = Definition(
                name=match["sub"].decode(),
                scope=package.replace("::", "."),
                kind=Kind.FUNCTION,
                whole=span,
                named_at=match.start("sub"),
            )
        definitions.append(definition)
    return definitions


def outline(text: str) -> Outline:
    code = text.encode()
    return Outline(
        definitions=find_definitions(code),
        references=[Span(call.start(1), call.end(1)) for call in CALL.finditer(code)],
        imports=[module.replace("::", "/") for module in IMPORT.findall(text)],
        tests=[],
    )


class Extractor(exports.Extractor):
    """componentize-py exports the class of this name as the world's `extractor` interface."""

    def extract(self, sources: list[Source]) -> list[Outline]:
        return [outline(source.text) for source in sources]

    def facts(self, tests: list[str]) -> list[Fact]:
        manifests = b"".join(contents or b"" for contents in repo.read(MANIFESTS))
        frameworks = [name for name in FRAMEWORKS if name.encode() in manifests]
        if not frameworks:
            return []
        return [Fact(topic="frameworks", text=", ".join(frameworks))]
