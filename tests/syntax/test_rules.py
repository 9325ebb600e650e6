import re

import pytest
from pygments.token import Comment, Keyword, Name, Number

from explorer.syntax.lexers import GcnLexer, IrLexer, MaxwellLexer
from explorer.syntax.palette import PALETTES
from explorer.syntax.rules import Style, spans
from tests.corpus import cases

STYLED = {
    ("ir", "%5 = flt.f32 R0, 0.5 {ftz, round=zero} -> P0  @0x10 ; why"): (
        "%5:value flt:opcode .f32:type R0:special 0.5:number ftz:modifier round:modifier "
        "zero:modifier P0:special @0x10:comment ; why:comment"
    ),
    ("ir", "%3 = sample %2, x=%1, lod=undef {dim=2d}"): (
        "%3:value sample:opcode %2:value x:modifier %1:value lod:modifier undef:number "
        "dim:modifier 2d:modifier"
    ),
    ("ir", "branch %5, b1, b2"): "branch:keyword %5:value b1:label b2:label",
    ("maxwell", "0048  @!P0 I2F.F32.S32 R1, -c[0x0][0x154]"): (
        "0048:comment @!P0:special I2F:opcode .F32.S32:modifier R1:value c:special 0x0:number "
        "0x154:number"
    ),
    ("maxwell", "SSY 0x90"): "SSY:keyword 0x90:number",
    ("gcn", "buffer_load_dword v1, s[0:3], -4.0 idxen // c"): (
        "buffer_load_dword:opcode v1:value s[0:3]:value -4.0:number idxen:modifier // c:comment"
    ),
    ("maxwell", "R2P PR, R0"): "R2P:opcode PR:special R0:value",
    ("maxwell", "TEXS RZ, R0, 2D, RGB"): "TEXS:opcode RZ:value R0:value 2D:modifier RGB:modifier",
    ("gcn", "s_mov_b32 flat_scratch_lo, src_scc"): (
        "s_mov_b32:opcode flat_scratch_lo:special src_scc:special"
    ),
    ("gcn", "s_cbranch_execz L_00a8"): "s_cbranch_execz:keyword L_00a8:label",
    ("glsl", "if (gl_FragCoord.x) uvec2 index = min(1u)"): (
        "if:keyword gl_FragCoord:special x:value uvec2:type index:value min:opcode 1u:number"
    ),
    ("spirv", "%2 = OpTypePointer Input %1"): "%2:value OpTypePointer:type Input:modifier %1:value",
    ("json", '"a": ["b", 1, null]'): '"a":opcode "b":label 1:number null:keyword',
}


@pytest.mark.parametrize(("language", "line"), STYLED)
def test_each_piece_has_its_style(language, line):
    pieces = spans(language, line)
    assert "".join(text for text, _ in pieces) == line
    styled = " ".join(f"{text}:{style}" for text, style in pieces if style is not Style.PLAIN)
    assert styled == STYLED[language, line]


@pytest.mark.parametrize(
    ("lexer", "isa", "mnemonic"),
    [
        (MaxwellLexer, "maxwell", r"\*/ +(?:\{ +)?(?:@\S+ +)?(\w+)"),
        (GcnLexer, "gcn", r"(?m)^  (\w+)"),
    ],
)
def test_the_lexers_find_the_mnemonics_of_real_listings_and_no_others(lexer, isa, mnemonic):
    listing = "".join(each.listing.partition("\n")[2] for each in cases(isa))
    tokens = list(lexer(stripnl=False).get_tokens(listing))
    assert "".join(text for _, text in tokens) == listing
    found = [text for token, text in tokens if token in (Name.Function, Keyword)]
    assert found == re.findall(mnemonic, listing)


def test_the_ir_lexer_uses_pygments_own_tokens():
    tokens = set(IrLexer().get_tokens("loop:\n  %1 = iadd %0, 2  #3\n"))
    assert {(Name.Label, "loop"), (Name.Variable, "%1"), (Number, "2"), (Comment, "#3")} <= tokens


def luminance(colour):
    """As WCAG 2 defines it."""
    channels = [channel / 255 for channel in bytes.fromhex(colour[1:])]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("palette", PALETTES.values(), ids=PALETTES)
def test_code_has_enough_contrast_on_every_background(palette):
    inks = [*palette.tokens.values(), palette.text, palette.muted]
    fills = ("surface", "selection", "lit", "added_fill", "removed_fill", "changed_fill")
    for ink in inks:
        for fill in fills:
            darker, lighter = sorted((luminance(ink), luminance(getattr(palette, fill))))
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (ink, fill)
