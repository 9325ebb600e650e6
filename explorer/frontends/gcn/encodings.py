"""The bit layouts of the gfx7 instruction encodings."""

from explorer.guest.bit_layout import BitLayout


class Encoding:
    """`first` and `second` are its words, as `BitLayout` takes them."""

    __slots__ = ("fields", "name", "prefix", "size")

    def __init__(self, name: str, prefix: str, first: str, second: str = "") -> None:
        self.name = name
        self.prefix = prefix
        """The top bits of the first word, which select this encoding."""
        self.size = 8 if second else 4
        self.fields = BitLayout(first, f"encoding:{len(prefix)}", second).fields

    def __repr__(self) -> str:
        return self.name


_VOP3_SOURCES = "src0:9 src1:9 src2:9 omod:2 neg:3"
_BUFFER_FLAGS = "offset:12 offen:1 idxen:1 glc:1 addr64:1"
_BUFFER_OPERANDS = "vaddr:8 vdata:8 srsrc:5 -:1 slc:1 tfe:1 soffset:8"

SOP2 = Encoding("SOP2", "10", "ssrc0:8 ssrc1:8 sdst:7 op:7")
SOPK = Encoding("SOPK", "1011", "simm16:16 sdst:7 op:5")
SOP1 = Encoding("SOP1", "101111101", "ssrc0:8 op:8 sdst:7")
SOPC = Encoding("SOPC", "101111110", "ssrc0:8 ssrc1:8 op:7")
SOPP = Encoding("SOPP", "101111111", "simm16:16 op:7")
SMRD = Encoding("SMRD", "11000", "offset:8 imm:1 sbase:6 sdst:7 op:5")
VOP2 = Encoding("VOP2", "0", "src0:9 vsrc1:8 vdst:8 op:6")
VOP1 = Encoding("VOP1", "0111111", "src0:9 op:8 vdst:8")
VOPC = Encoding("VOPC", "0111110", "src0:9 vsrc1:8 op:8")
VOP3 = Encoding("VOP3", "110100", "vdst:8 abs:3 clamp:1 -:5 op:9", _VOP3_SOURCES)
VOP3B = Encoding("VOP3b", "110100", "vdst:8 sdst:7 -:2 op:9", _VOP3_SOURCES)
VINTRP = Encoding("VINTRP", "110010", "vsrc:8 attrchan:2 attr:6 op:2 vdst:8")
DS = Encoding("DS", "110110", "offset0:8 offset1:8 -:1 gds:1 op:8", "addr:8 data0:8 data1:8 vdst:8")
FLAT = Encoding("FLAT", "110111", "-:16 glc:1 slc:1 op:7 -:1", "addr:8 data:8 -:7 tfe:1 vdst:8")
MUBUF = Encoding("MUBUF", "111000", f"{_BUFFER_FLAGS} lds:1 -:1 op:7 -:1", _BUFFER_OPERANDS)
MTBUF = Encoding("MTBUF", "111010", f"{_BUFFER_FLAGS} op:3 dfmt:4 nfmt:3", _BUFFER_OPERANDS)
MIMG = Encoding(
    "MIMG",
    "111100",
    "-:8 dmask:4 unorm:1 glc:1 da:1 r128:1 tfe:1 lwe:1 op:7 slc:1",
    "vaddr:8 vdata:8 srsrc:5 ssamp:5 -:6",
)
EXP = Encoding(
    "EXP", "111110", "en:4 tgt:6 compr:1 done:1 vm:1 -:13", "vsrc0:8 vsrc1:8 vsrc2:8 vsrc3:8"
)
UNKNOWN = Encoding("unknown", "", "word:32")

_SELECTOR_BITS = 9
SELECTOR_SHIFT = 32 - _SELECTOR_BITS


def _by_selector() -> list[Encoding]:
    scalar = (SOP2, SOPK, SOP1, SOPC, SOPP, SMRD)
    vector = (VOP2, VOP1, VOPC, VOP3, VINTRP, DS, FLAT, MUBUF, MTBUF, MIMG, EXP)
    table = [UNKNOWN] * (1 << _SELECTOR_BITS)
    # A longer prefix is carved out of a shorter one's opcode space.
    for encoding in sorted(scalar + vector, key=lambda encoding: len(encoding.prefix)):
        count = 1 << (_SELECTOR_BITS - len(encoding.prefix))
        first = int(encoding.prefix, 2) * count
        table[first : first + count] = [encoding] * count
    return table


BY_SELECTOR = _by_selector()
"""The encoding of a word, indexed by `word >> SELECTOR_SHIFT`."""
