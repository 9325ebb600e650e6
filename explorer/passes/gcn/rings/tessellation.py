"""Hull and domain shaders: control points, patch values and tessellation levels."""

from itertools import product

from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import UNDEF, Const, Operand
from explorer.passes.base import Context
from explorer.passes.gcn.resources.linear import Linear
from explorer.passes.gcn.rings import radv, sony
from explorer.passes.gcn.rings.accesses import IN_LDS, SLOT, Access, Declined, Rings, Word
from explorer.passes.gcn.rings.patches import (
    MOST_CONTROL_POINTS,
    Layout,
    Patches,
    patch_stride,
    system_value,
)
from explorer.passes.matching import operands_of
from explorer.passes.patch_barriers import add_patch_barriers

_DOMAINS = ("isolines", "triangles", "quads")
"""By bits 0 and 1 of VGT_TF_PARAM."""
_SPACINGS = ("equal", "equal", "fractional_odd", "fractional_even")
"""By bits 2 and 3. The second rounds levels up to a power of two, which no host does."""
_OUTPUTS = ("points", "ccw", "ccw", "cw")
"""By bits 5 and 6. AMD names the windings the other way round, for a domain that is upside down."""
_LEVELS = {"isolines": (2, 0), "triangles": (3, 1), "quads": (4, 2)}
"""How many outer and inner levels a patch has in the ring."""
_CONTROL_WORD = Const(0x8000_0000)


def convert_hull(editor: Editor, context: Context) -> None:
    _unpack_ids(editor)
    _convert_levels(Rings(editor), context)
    _convert_patches(editor, context)
    add_patch_barriers(editor, context)


def convert_domain(editor: Editor, context: Context) -> None:
    if not (domain := _given_domain(context)):
        domain = "triangles" if _sums_coordinates(editor) else "quads"
        message = (
            f"vgt_tf_param is not known; the code looks like that for {domain}, "
            "and equal spacing and ccw winding are taken"
        )
        editor.report("warning", "assumption", None, message)
    else:
        _set_tessellator(editor, context.state.registers["vgt_tf_param"])
    _set_domain(editor, domain)
    _convert_patches(editor, context)


def _set_tessellator(editor: Editor, param: int) -> None:
    partitioning, output = param >> 2 & 3, _OUTPUTS[param >> 5 & 3]
    if partitioning == 1:
        editor.report("warning", "approximate", None, "levels are not rounded to powers of two")
    header = editor.header._replace(tess_spacing=_SPACINGS[partitioning], tess_output=output)
    if header != editor.header:
        editor.set_header(header, "vgt_tf_param says how patches are divided")


def _given_domain(context: Context) -> str | None:
    param = context.state.registers.get("vgt_tf_param")
    return None if param is None else _DOMAINS[min(param & 3, 2)]


def _set_domain(editor: Editor, domain: str) -> None:
    if domain != editor.header.tess_domain:
        editor.set_header(editor.header._replace(tess_domain=domain), f"patches are {domain}")


def _sums_coordinates(editor: Editor) -> bool:
    """The hardware gives two coordinates, and a triangle's third is 1 - u - v."""
    made_from: dict[Operand, int] = {system_value(editor, "tess_coord", n): 1 << n for n in (0, 1)}
    for inst in editor.walk(ops.FADD, ops.FSUB, ops.FNEG):
        if all(each in made_from or isinstance(each, Const) for each in inst.args):
            made_from[inst.id] = made_from.get(inst.args[0], 0) | made_from.get(inst.args[-1], 0)
    return 3 in made_from.values()


def _unpack_ids(editor: Editor) -> None:
    """A hull shader gets its patch in bits 0 to 7 of a register, and its invocation in 8 to 12."""
    invocation = system_value(editor, "invocation_id")
    for inst in editor.walk(ops.BIT_EXTRACT, ops.AND, ops.SHR):
        shifted, patch = map(editor.get, operands_of(editor, inst.args[0], ops.OR) or (UNDEF,) * 2)
        if not (shifted and patch and patch.op is ops.WAVE_OFFSET):
            continue
        match inst.op.base, [each.bits for each in inst.args[1:] if isinstance(each, Const)]:
            case (ops.BIT_EXTRACT, [0, 8]) | (ops.AND, [0xFF]):
                editor.replace(inst, patch.id, "these bits are the patch's number in its group")
            case (ops.BIT_EXTRACT, [8, 5 | 6 | 7 | 8]) | (ops.SHR, [8]):
                editor.replace(inst, invocation, "these bits are the invocation's number")


def _convert_levels(rings: Rings, context: Context) -> None:
    editor = rings.editor
    if not (insts := rings.buffer_accesses("tess_factors")):
        return
    with rings.converting("the ring of tessellation levels"):
        accesses = rings.accesses(insts)
        control = [each for each in accesses if _is_control_word(each)]
        levels = [each for each in accesses if not _is_control_word(each)]
        places = [each.offset.plus(Linear(-4 * bool(control))) for each in levels]
        size = max(map(patch_stride, accesses)) or max(
            (at.constant + 4 for at in places), default=0
        )
        fitting = (name for name, counts in _LEVELS.items() if 4 * sum(counts) >= size)
        domain = _given_domain(context) or next(fitting, "quads")
        rings.rewrite(levels, [_level(*each, domain) for each in zip(levels, places, strict=True)])
        for access in control:
            editor.remove(access.inst, "this word only tells the tessellator that levels follow")
        _set_domain(editor, domain)


def _is_control_word(access: Access) -> bool:
    first = access.offset == Linear() and not patch_stride(access)
    return first and access.inst.positional[-1] is _CONTROL_WORD


def _level(access: Access, offset: Linear, domain: str) -> Word:
    outer, inner = _LEVELS[domain]
    words, odd = offset.divided(4)
    if not access.writes or odd != Linear() or not 0 <= words.constant < outer + inner:
        raise Declined(access.inst, f"it is no store of a level that {domain} have")
    if domain == "isolines":
        # The ring has the segments of a line first; hosts have the number of lines first.
        words = Linear(1).plus(words.times(-1))
    index = words._replace(constant=0)
    if words.constant < outer:
        return Word("tess_outer", words.constant, index)
    return Word("tess_inner", words.constant - outer, index)


def _convert_patches(editor: Editor, context: Context) -> None:
    insts = list(editor.walk(*IN_LDS))
    is_sony = context.driver.name == "ps4"
    constants = sony.Constants(editor, context, insts if is_sony else ())
    rings = Rings(editor, constants.sums)
    off_chip = rings.buffer_accesses("off_chip")
    patches = Patches(rings, context)
    likely = {"isolines": 4, "triangles": 3, "quads": 4}[editor.header.tess_domain]
    with rings.converting("the patch's control points and values"):
        if is_sony and off_chip:
            raise Declined(off_chip[0], "the layout of Sony's off-chip buffer is not known")
        if not (accesses := rings.accesses(insts + off_chip)):
            return
        if is_sony:
            layout = sony.lay_out(patches, constants, accesses, likely)
        else:
            layout = radv.lay_out(patches, accesses, likely)
        if layout.control_points > MOST_CONTROL_POINTS:
            raise Declined(accesses[0].inst, f"no patch has {layout.control_points} control points")
        rings.rewrite(accesses, layout.words)
        rings.assume(accesses[0].inst, layout.assumption)
        count = layout.control_points if patches.is_hull else 0
        header = editor.header._replace(shared_size=0, output_vertices=count)
        editor.set_header(header, f"a patch has {layout.control_points} control points")
        if is_sony and patches.is_hull:
            _pass_through(rings, constants, layout)


def _pass_through(rings: Rings, constants: sony.Constants, layout: Layout) -> None:
    """If the hull shader writes no control points, the domain shader reads its inputs."""
    per_vertex = [word for word in layout.words if word.vertex is not None]
    if any(word.is_output for word in per_vertex):
        return
    editor = rings.editor
    if sony.INPUT_STRIDE in constants.given:
        count = min(constants.sizes[sony.INPUT_STRIDE] // SLOT, 32)
    else:
        count = 1 + max((int(word.attribute) for word in per_vertex), default=0)
        rings.assume(None, f"the state does not give the input stride; {count} attributes go on")
    first = editor.block(editor.flow.entry).insts[0]
    own = editor.insert(first, ops.SYSTEM_VALUE, name="invocation_id")
    for slot, component in product(range(count), range(4)):
        value = editor.insert(
            first, ops.LOAD_INPUT, vertex=own, attribute=str(slot), component=component
        )
        rings.store(first, Word(str(slot), component), value)
    editor.explain(first, "the shader writes no control points, so its inputs pass through")
