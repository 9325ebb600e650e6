"""The part of the Maxwell program header that loaders need: whether it is one, and its stage."""

from explorer.ir.program import Stage

HEADER_SIZE = 0x50
_STAGES: dict[int, Stage] = {
    1: "vertex", 2: "tess_control", 3: "tess_eval", 4: "geometry", 5: "fragment",
}  # fmt: skip
_VERSIONS = range(1, 4)


def header_stage(data: bytes) -> Stage | None:
    """None if the data does not start with a program header."""
    word = int.from_bytes(data[:4], "little")
    layout, version, stage = word & 31, word >> 5 & 31, _STAGES.get(word >> 10 & 15)
    valid = version in _VERSIONS and layout == (2 if stage == "fragment" else 1)
    return stage if valid and len(data) >= HEADER_SIZE else None
