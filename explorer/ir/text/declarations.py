"""Reads the lines before the first block: the header, descriptors and shader info."""

from collections.abc import Mapping
from typing import Any, get_args

from explorer.ir.descriptors import (
    LONGEST_ARRAY,
    CbufSource,
    CbufWord,
    Descriptor,
    Kind,
    Status,
    WordsSource,
)
from explorer.ir.opcodes import DIMENSIONS
from explorer.ir.operands import Value
from explorer.ir.program import Fact, Header, Isa, Stage
from explorer.ir.text import FORMAT_VERSION
from explorer.ir.text.tokens import LineError, Tokens

_CHOICES: dict[str, tuple[str, ...]] = {
    "isa": get_args(Isa),
    "stage": get_args(Stage),
    "kind": get_args(Kind),
    "status": get_args(Status),
    "dim": ("unknown", *DIMENSIONS),
    "input_topology": ("points", "lines", "lines_adjacency", "triangles", "triangles_adjacency"),
    "output_topology": ("points", "line_strip", "triangle_strip"),
    "tess_domain": ("triangles", "quads", "isolines"),
    "tess_spacing": ("equal", "fractional_odd", "fractional_even"),
    "tess_output": ("ccw", "cw", "points"),
}
_FREE_TEXT = ("label", "note", "detail")
_WORD_KEYS = dict.fromkeys(CbufWord._fields, 0)
_DESCRIPTOR_KEYS = {
    **{k: v for k, v in Descriptor._field_defaults.items() if k not in ("uses", "trace")},
    **_WORD_KEYS,
    **{f"secondary_{key}": 0 for key in _WORD_KEYS},
    "stride": 0,
    "label": "",
    "words": (),
}


def _checked(key: str, value: Any) -> Any:
    if key in _CHOICES and value not in _CHOICES[key]:
        raise LineError(f"{key} is {value!r}, not one of {', '.join(_CHOICES[key])}")
    if isinstance(value, int) and value < 0:
        raise LineError(f"{key} must not be negative")
    if key == "count" and value > LONGEST_ARRAY:
        raise LineError(f"count is over the limit of {LONGEST_ARRAY:,}")
    return value


def _settings(tokens: Tokens, examples: Mapping[str, object]) -> dict[str, Any]:
    settings = {}
    while tokens and not tokens.peek().startswith("#"):
        key = tokens.take().lower()
        if key not in examples:
            raise LineError(f"unknown setting {key!r}; there are {', '.join(examples)}")
        settings[key] = _checked(key, tokens.setting(examples[key], key, key in _FREE_TEXT))
    return settings


def read_header(tokens: Tokens) -> tuple[Header, str | None]:
    settings = _settings(tokens, {**Header._field_defaults, "version": 0, "after": ""})
    if (version := settings.pop("version", FORMAT_VERSION)) > FORMAT_VERSION:
        raise LineError(f"format version {version} needs a newer Shader Explorer")
    size = settings.get("local_size", (1, 1, 1))
    if not isinstance(size, tuple) or [type(n) is int and n > 0 for n in size] != [True] * 3:
        raise LineError("local_size must be three positive numbers, as in [64,1,1]")
    if settings.get("isa") == "gcn":
        settings.setdefault("driver", "ps4")
    after = settings.pop("after", None)
    return Header(**settings), after


def read_descriptor(tokens: Tokens) -> Descriptor:
    kind = _checked("kind", tokens.name("a kind"))
    settings = _settings(tokens, _DESCRIPTOR_KEYS)
    primary, secondary = _take_word(settings, ""), _take_word(settings, "secondary_")
    stride, label, words = (settings.pop(key, _DESCRIPTOR_KEYS[key]) for key in _SOURCE_KEYS)
    source: CbufSource | WordsSource | None = None
    if primary:
        source = CbufSource(primary, stride, secondary)
    elif words or label:
        source = WordsSource(label, words if isinstance(words, tuple) else (words,))
    return Descriptor(kind, source, uses=tuple(map(Value, tokens.numbers("#"))), **settings)


_SOURCE_KEYS = ("stride", "label", "words")


def _take_word(settings: dict[str, Any], prefix: str) -> CbufWord | None:
    given = {key: settings.pop(prefix + key) for key in _WORD_KEYS if prefix + key in settings}
    if given and not given.keys() >= {"cbuf", "offset"}:
        raise LineError(f"a source needs both {prefix}cbuf and {prefix}offset")
    if max(given.get("shift", 0), given.get("drop", 0)) > 31:
        raise LineError("a source cannot be shifted by more than 31")
    return CbufWord(**given) if given else None


def read_fact(tokens: Tokens) -> Fact:
    name = tokens.name("a name")
    detail = _settings(tokens, {"detail": ""}).get("detail", "")
    return Fact(name, detail, tuple(map(Value, tokens.numbers("#"))))
