"""Every sm_53 encoding. Where rows overlap, the earlier one wins."""

from explorer.frontends.maxwell.table import (
    control,
    conversion,
    floating,
    half,
    integer,
    memory,
    movement,
    pipeline,
    texture,
    video,
)

FAMILIES = {
    "Floating point": floating.ROWS,
    "Packed half": half.ROWS,
    "Integer": integer.ROWS,
    "Video": video.ROWS,
    "Conversion": conversion.ROWS,
    "Moves, predicates and lanes": movement.ROWS,
    "Memory": memory.ROWS,
    "Textures and surfaces": texture.ROWS,
    "Graphics pipeline": pipeline.ROWS,
    "Control": control.ROWS,
}
ENCODINGS = [row for rows in FAMILIES.values() for row in rows]

PHASED = {"TEX", "TEXS", "TLD", "TLDS", "TLD4", "TLD4S", "TMML", "TXA", "TXD", "TXQ", "STP"}
"""The instructions whose reuse bits give a texture phase instead."""

_ADDERS = {"FADD", "FSWZADD", "DADD", "HADD2"}
_WITHOUT_REUSE = {
    *("MUFU", "DMNMX", "DSET", "DSETP", "FLO", "POPC", "OUT", "F2F", "F2I", "I2F", "I2I"),
    *("IMUL", "IMUL32I", "IMAD", "IMAD32I", "IMADSP"),
}


def reuse_ports(mnemonic: str, word: int) -> str:
    """The source that each reuse bit of the scheduling word stands for."""
    if mnemonic in _WITHOUT_REUSE or (mnemonic == "VMAD" and video.has_whole_word_input(word)):
        return ""
    return "a.b" if mnemonic in _ADDERS else "abc"
