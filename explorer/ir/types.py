"""Value types. Using a value as another type of the same storage reinterprets its bits."""

import struct
from enum import Enum


class Type(Enum):
    VOID = "void", 0, "void"
    BOOL = "bool", 1, "bool"
    U32 = "u32", 32, "32"
    S32 = "s32", 32, "32"
    F32 = "f32", 32, "32"
    U64 = "u64", 64, "64"
    S64 = "s64", 64, "64"
    F64 = "f64", 64, "64"
    F16 = "f16", 16, "16"
    U32X4 = "u32x4", 128, "32x4"
    F32X4 = "f32x4", 128, "32x4"
    BUFFER = "buffer", 0, "buffer"
    IMAGE = "image", 0, "image"
    SAMPLER = "sampler", 0, "sampler"
    ANY = "any", 64, "any"

    def __init__(self, label: str, bits: int, storage: str) -> None:
        self.label = label
        self.bits = bits
        self.storage = storage
        self.mask = (1 << bits) - 1
        self.is_float = label in ("f16", "f32", "f64")
        self.is_signed = label in ("s32", "s64")

    # Enum hashes the member's name in Python, which shows in every table keyed by a type.
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return self.label

    def accepts(self, other: "Type") -> bool:
        return self.storage == other.storage or self is Type.ANY

    def encode(self, number: float) -> int:
        """The bits of a number: an int is taken as bits already, a float is converted."""
        if isinstance(number, int):
            return number & self.mask
        return int.from_bytes(struct.pack(_FLOAT_FORMATS[self.bits], number), "little")

    def decode(self, bits: int) -> float:
        if self.is_float:
            raw = bits.to_bytes(self.bits // 8, "little")
            return float(struct.unpack(_FLOAT_FORMATS[self.bits], raw)[0])
        if self.is_signed and bits >> (self.bits - 1):
            return bits - (1 << self.bits)
        return bits


_FLOAT_FORMATS = {16: "<e", 32: "<f", 64: "<d"}

VOID, BOOL, ANY = Type.VOID, Type.BOOL, Type.ANY
U32, S32, U64, S64 = Type.U32, Type.S32, Type.U64, Type.S64
F16, F32, F64 = Type.F16, Type.F32, Type.F64
U32X4, F32X4 = Type.U32X4, Type.F32X4
BUFFER, IMAGE, SAMPLER = Type.BUFFER, Type.IMAGE, Type.SAMPLER

UNSIGNED = (U32, U64)
SIGNED = (S32, S64)
INTEGERS = (U32, S32, U64, S64)
FLOATS = (F32, F16, F64)
SCALARS = (*INTEGERS, *FLOATS, BOOL)
RESOURCES = (BUFFER, IMAGE, SAMPLER)
