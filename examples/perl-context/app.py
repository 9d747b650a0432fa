"""An extractor for Perl, written in Python. wit/context.wit documents each call."""

from __future__ import annotations

import re

from wit_world import exports
from wit_world.exports.extractor import Definition, Fact, Kind, Outline, Source, Span
from wit_world.imports import repo

# Positions count bytes, so these match bytes and not text.
DEFINITION = re.compile(
    rb"^(?:#.*\n)*(?:package (?P<package>[\w:]+);|sub (?P<sub>\w+)\b(?:.*}$|(?s:.*?)^}))", re.MULTILINE
)
CALL = re.compile(rb"(?<!sub )\b(\w+)\(")
IMPORT = re.compile(r"^use ([A-Z][\w:]*)", re.MULTILINE)
FRAMEWORKS = ["Catalyst", "Dancer2", "Mojolicious", "Moose"]


def definitions(code: bytes) -> list[Definition]:
    found, package = [], ""
    for match in DEFINITION.finditer(code):
        whole = Span(*match.span())
        if match["package"]:
            package = match["package"].decode()
            found.append(Definition(package, "", Kind.MODULE, whole, match.start("package")))
        else:
            scope = package.replace("::", ".")
            found.append(Definition(match["sub"].decode(), scope, Kind.FUNCTION, whole, match.start("sub")))
    return found


def outline(text: str) -> Outline:
    code = text.encode()
    return Outline(
        definitions=definitions(code),
        references=[Span(*call.span(1)) for call in CALL.finditer(code)],
        imports=[module.replace("::", "/") for module in IMPORT.findall(text)],
        tests=[],
    )


class Extractor(exports.Extractor):
    def extract(self, sources: list[Source]) -> list[Outline]:
        return [outline(source.text) for source in sources]

    def facts(self, tests: list[str]) -> list[Fact]:
        manifests = b"".join(text or b"" for text in repo.read(["cpanfile", "Makefile.PL"]))
        used = [name for name in FRAMEWORKS if name.encode() in manifests]
        return [Fact("frameworks", ", ".join(used))] if used else []
