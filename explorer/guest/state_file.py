"""State files to states, and back."""

from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

from explorer.guest.formats import FORMATS
from explorer.guest.json_file import (
    BadValue,
    Reader,
    hex_bytes,
    list_of,
    number,
    parse_json,
    read_json,
    record,
    table_of,
    truth,
    within,
    word,
)
from explorer.guest.state import GIVEN_SYSTEM_VALUES, InputRows, Region, State, Texture
from explorer.ir.opcodes import ATTRIBUTES, DIMENSIONS
from explorer.ir.program import Isa, Stage
from explorer.ir.types import F32, S32, U32

STATE_SUFFIX = ".state.json"
"""Of the state that is written beside a reduced shader."""

COMPARISONS = (
    "never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always",
)  # fmt: skip
_INPUT_TYPES = {"f32": F32, "u32": U32, "s32": S32}
_WORD = number(0, U32.mask)


def read_state(path: Path) -> State:
    return read_json(path, _state)


def parse_state(text: str | bytes, name: str = "state") -> State:
    return parse_json(text, name, _state)


def state_to_json(state: State) -> dict[str, Any]:
    """What `parse_state` reads back as the same state."""
    inputs = {
        name: {"as": kind, "values": [list(map(_INPUT_TYPES[kind].decode, row)) for row in rows]}
        for name, (kind, rows) in state.inputs.items()
    }
    content: dict[str, Any] = _plain({**state._asdict(), "inputs": inputs, "constant_words": None})
    return {key: value for key, value in content.items() if value not in ([], {})}


def _plain(value: object) -> Any:
    if isinstance(value, Region | Texture):
        return _plain({**value._asdict(), "format_known": None})
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, tuple | list):
        return list(map(_plain, value))
    return value.hex() if isinstance(value, bytes) else value


def _extent(axes: int, most: int) -> Reader:
    def read(value: object) -> tuple[int, ...]:
        sizes = list_of(number(1, most))(value)
        if not 1 <= len(sizes) <= axes:
            raise BadValue(f"expected up to {axes} sizes, not {len(sizes)}")
        return sizes + (1,) * (axes - len(sizes))

    return read


def _memory(value: object) -> tuple[Region, ...]:
    region = record({"address": number(), "data": hex_bytes}, required=("address", "data"))
    regions = tuple(Region(**each) for each in list_of(region)(value))
    for low, high in pairwise(sorted(regions)):
        if low.address + len(low.data) > high.address:
            raise BadValue(f"the regions at {low.address:#x} and {high.address:#x} overlap")
    return regions


_TEXTURE = record(
    {
        "handle": _WORD,
        "address": number(),
        "type": word(DIMENSIONS),
        "format": word(FORMATS),
        "size": _extent(3, 1 << 27),
        "levels": number(1, 16),
        "samples": number(1, 16),
        "filter": word(("nearest", "linear")),
        "wrap": word(("clamp", "repeat", "mirror", "border")),
        "compare": word(COMPARISONS),
        "data": hex_bytes,
    }
)


def _texture(value: object) -> Texture:
    texture = Texture(**_TEXTURE(value))
    if texture.handle is None and texture.address is None:
        raise BadValue("a texture needs a handle (Maxwell) or an address (GCN)")
    if texture.type.startswith("cube") and texture.size[2] == 1:
        texture = texture._replace(size=(*texture.size[:2], 6))
    if texture.data and len(texture.data) != texture.byte_size:
        needed = f"its size, levels and format need {texture.byte_size}"
        raise BadValue(f"has {len(texture.data)} bytes, but {needed}", ".data")
    return texture


def _float_bits(value: Any) -> int:
    try:
        return F32.encode(float(value))
    except (TypeError, ValueError, OverflowError):
        raise BadValue(f"expected a 32-bit float, not {value!r:.40}") from None


def _integer_bits(value: object) -> int:
    return number(-(1 << 31), U32.mask)(value) & U32.mask


def _input(value: object) -> InputRows:
    given = record({"as": word(_INPUT_TYPES), "values": lambda rows: rows}, ("values",))(value)
    kind = given.get("as", "f32")
    bits: Callable[[Any], int] = _float_bits if kind == "f32" else _integer_bits
    return InputRows(kind, within(".values", list_of(list_of(bits)), given["values"]))


def _input_name(name: str) -> str:
    if name not in ATTRIBUTES and name not in GIVEN_SYSTEM_VALUES:
        raise BadValue("expected a location from 0 to 31, an attribute or a system value")
    return name


def _location(value: object) -> int | None:
    return None if value is None else number(0, 31)(value)


_REGISTER_LISTS: dict[str, Reader] = {
    "ps_input_locations": list_of(_location),
    "ps_input_flat": list_of(truth),
    "param_locations": list_of(_location),
    "color_formats": list_of(number(0, 15)),
}


def _registers(value: object) -> dict[str, Any]:
    given = table_of(str, lambda item: item)(value)
    return {k: within(f".{k}", _REGISTER_LISTS.get(k, _WORD), item) for k, item in given.items()}


_STATE = record(
    {
        "isa": word(get_args(Isa)),
        "stage": word(get_args(Stage)),
        "local_size": _extent(3, 1024),
        "groups": _extent(3, 65535),
        "vertices": number(1, 1 << 20),
        "pixels": _extent(2, 16384),
        "shared_size": number(0, 1 << 20),
        "local_memory_size": number(0, 1 << 24),
        "constant_buffers": table_of(number(0, 31), hex_bytes),
        "user_data": list_of(_WORD),
        "registers": _registers,
        "copy_registers": _registers,
        "code_address": number(),
        "scratch_address": number(),
        "memory": _memory,
        "textures": list_of(_texture),
        "inputs": table_of(_input_name, _input),
    },
    ignored=("about", "expect", "tolerance"),
)


def _state(value: object) -> State:
    return State(**_STATE(value))
