"""Decides which loader reads a file: by content, then by name."""

import re
from collections.abc import Sequence
from fnmatch import translate
from functools import cache

from explorer.ir.diagnostics import InputError
from explorer.loaders.base import AmbiguousFormat, Hints, Loader
from explorer.loaders.binary import Unrecognised, check_size
from explorer.loaders.limits import LARGEST_CODE
from explorer.loaders.program_header import header_stage
from explorer.loaders.source import Source


def choose_loader(source: Source, hints: Hints, loaders: Sequence[Loader]) -> Loader:
    if hints.format:
        return loader_named(hints.format, loaders)
    if not source.size:
        raise Unrecognised("the file is empty")
    fitting = [each for each in loaders if source.head.startswith(each.signatures)]
    if not fitting:
        possible = [each for each in loaders if not hints.isa or each.isa in (None, hints.isa)]
        fitting = [each for each in possible if each.recognise and each.recognise(source)]
        fitting = fitting or [_last_resort(source, hints, possible)]
    if len(fitting) > 1:
        fitting = [each for each in fitting if name_matches(source, each.names)] or fitting
    if len(fitting) > 1:
        raise AmbiguousFormat(source.name, fitting)
    return fitting[0]


def loader_named(name: str, loaders: Sequence[Loader]) -> Loader:
    known = {loader.name: loader for loader in loaders}
    if name not in known:
        raise InputError(f"there is no format called {name}; there are {', '.join(known)}")
    return known[name]


def name_matches(source: Source, patterns: tuple[str, ...]) -> bool:
    return bool(patterns and _any_of(patterns).match(source.path.name.lower()))


@cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))


def _last_resort(source: Source, hints: Hints, loaders: Sequence[Loader]) -> Loader:
    # A container's loader says what is wrong with the file. Bare code's would take anything.
    checking = (each for each in loaders if each.name != each.isa)
    if named := next((each for each in checking if name_matches(source, each.names)), None):
        return named
    check_size(source.size, LARGEST_CODE, "not a known container, and as bare code the file")
    if hints.isa == "maxwell" and header_stage(source.head):
        return loader_named("maxwell-header", loaders)
    if hints.isa:
        return loader_named(hints.isa, loaders)
    raise Unrecognised(
        "not a known shader format, nor whole Maxwell or GCN code; "
        "if it is code that was cut short, give --isa"
    )
