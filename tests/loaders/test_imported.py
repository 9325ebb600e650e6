import re
import struct
import subprocess

import pytest

from explorer.engine.diff import Counts, counts
from explorer.engine.settings import Settings
from explorer.engine.why import explain_descriptor, explain_value
from explorer.ir.diagnostics import InputError
from explorer.ir.operands import Value
from explorer.ir.text.parser import parse
from explorer.ir.text.printer import format_inst, format_program
from explorer.loaders.builtin import BUILTIN_LOADERS
from explorer.loaders.pass_folder import is_pass_folder
from tests.loaders.builders import GCN, SHADPS4_IR, SHADPS4_SYNTAX_LIST, load, write

NAME = "fs_0x00000000deadbeef"
YUZU_IR = re.sub(r" predecessors .*", "", SHADPS4_IR).replace("GetUserData SGPR2", "GetRegister R2")
YUZU_IR = YUZU_IR.replace("ReadConst (flags=0x10) ", "GetCbufU32").replace("Param0", "Generic[0].X")
EDGES = {0: (1,), 1: (2,), 2: (3,), 3: (1, 4), 4: (5, 6), 5: (6,), 6: ()}


def imported(folder, text, name=f"{NAME}.irprogram.txt"):
    (step,) = Settings().open(str(write(folder, name, text))).steps
    return step


def lines(program):
    return [format_inst(inst) for inst in program]


def codes(step, severity):
    return [each.code for each in step.diagnostics if each.severity == severity]


def test_shadps4_text_with_its_syntax_list_becomes_typed_ir(tmp_path):
    write(tmp_path, f"{NAME}.asl.txt", SHADPS4_SYNTAX_LIST)
    step = imported(tmp_path, SHADPS4_IR)
    assert step.program.header[:2] == ("gcn", "fragment")
    assert codes(step, "error") == codes(step, "warning") == []
    assert lines(step.program) == [
        "opaque.void {name=Prologue}",
        '%8 = opaque.u32 {name="GetUserData SGPR2"}',
        '%9 = opaque.u32 %8, 4 {name="ReadConst flags=0x10"}',
        '%10 = opaque.f32 1, 0 {name="GetAttribute Param0"}',
        "jump b1",
        "%11 = phi.u32 [b0: 0], [b3: %12]",
        "%13 = phi.f32 [b0: 1.0], [b3: %14]",
        "jump b2",
        "%14 = ffma.f32 %13, %10, 2.0",
        "%12 = iadd.u32 %11, 1",
        "jump b3",
        "%15 = ilt.u32 %12, %9",
        "%16 = copy.bool %15",
        "branch %16, b1, b4",
        "%17 = flt.f32 %14, 0.5",
        "%18 = copy.bool %17",
        "branch %18, b5, b6",
        "opaque.void {name=Discard}",
        "jump b6",
        'opaque.void %14, 0 {name="SetAttribute RenderTarget0"}',
        "opaque.void {name=Epilogue}",
        "return",
    ]
    assert lines(parse(format_program(step.program)).program) == lines(step.program)
    assert {each.value for each in explain_value(step, Value(15)).steps} == {15, 12, 11, 9, 8}


def test_without_the_syntax_list_the_edges_are_known_but_not_their_sense(tmp_path):
    step = imported(tmp_path, SHADPS4_IR)
    assert step.program.flow.successors == EDGES
    assert codes(step, "warning") == ["guessed-branch-targets"]
    assert "this or its opposite" in format_inst(step.program.blocks[4].insts[-2])


def test_yuzu_text_gets_its_edges_from_phis_and_order(tmp_path):
    phi = "Block $6\n[0000000000000001] %19    = Phi [ #true, {Block $4} ], [ #false, {Block $5} ]"
    for text in (YUZU_IR, YUZU_IR.replace("Block $6", phi)):
        step = imported(tmp_path, text, "dump.txt")
        assert step.program.flow.successors == EDGES
        assert (codes(step, "error"), codes(step, "warning")) == ([], ["guessed-branch-targets"])
    assert step.program.header[:2] == ("maxwell", "fragment")
    assert {"%9 = load_constant %8, 4", "%19 = phi.bool [b4: true], [b5: false]"} <= {
        *lines(step.program)
    }


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("SLessThan64 #1, #2", "ilt.s64 1, 2"),
        ("ShiftRightArithmetic32 #4294967295, #3", "shr.s32 -1, 3"),
        ("FPUnordNotEqual32 #1e+10, #-0", "fne.f32 10000000000.0, -0.0 {unordered}"),
        ("FPCeil32 #inf", "fround.f32 inf {round=up}"),
        ("ConvertS32F32 #1.5", "to_int.s32.f32 1.5"),
        ("ConvertF64U32 #3", "to_float.f64.u32 3"),
        ("ConvertU16U32 #3", "opaque.u32 3 {name=ConvertU16U32}"),
        ("SelectF32 #true, #1, #2", "select.f32 true, 1.0, 2.0"),
        ("LogicalNot #false", "not.bool false"),
        ("CompositeExtractF32x4 %2, #3", "extract.f32 %2 {component=3}"),
        (
            "FPAbs64 <unknown immediate type>",
            'opaque.f64 {name="FPAbs64 <unknown immediate type>"}',
        ),
        ("LoadBufferU32x2 %2, <null>", 'opaque.u32x4 %2 {name="LoadBufferU32x2 <null>"}'),
        ("BitCount64 #1", "opaque.u32 1 {name=BitCount64}"),
        ("GetExec", "opaque.bool {name=GetExec}"),
    ],
)
def test_an_opcode_is_mapped_or_kept_opaque_at_its_type(tmp_path, line, expected):
    step = imported(tmp_path, f"Block $0\n%2 = ImageSampleRaw\n%3 = {line} (uses: 0)\n")
    assert (lines(step.program)[1], codes(step, "error")) == (f"%3 = {expected}", [])


def test_an_opcode_of_a_later_emulator_takes_its_type_from_its_use(tmp_path):
    step = imported(tmp_path, "Block $0\n%2 = Novelty\n%3 = Identity %2\n%4 = LogicalNot %3\n")
    assert lines(step.program)[:2] == ["%2 = opaque.bool {name=Novelty}", "%3 = copy.bool %2"]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("IAdd32 %11, #1", "IAdd32 %17, #1", "%17 is bool, not u32"),
        (
            "IAdd32 %11, #1",
            "IAdd32 %15, #1<type error: U1 != U32>",
            "type error in IAdd32: U1 != U32",
        ),
        ("%13, %10, #2", "%13, %99, #2", "%14 uses %99, which is not defined"),
        ("SGPR2", "%12", "the definition of %12 does not dominate"),
        ("[ #0, {Block $0} ], ", "", "one operand for each predecessor"),
    ],
)
def test_a_broken_dump_opens_and_names_its_fault(tmp_path, old, new, fault):
    step = imported(tmp_path, SHADPS4_IR.replace(old, new))
    assert any(fault in each.message for each in step.diagnostics if each.severity == "error")


def test_a_line_that_is_not_ir_is_refused_with_its_number(tmp_path):
    with pytest.raises(InputError, match="line 3: expected a block or an instruction"):
        imported(tmp_path, SHADPS4_IR.replace("[000055d0c0de0020]", "?"))


def test_a_folder_of_dumps_steps_like_a_pipeline(tmp_path):
    moved = re.sub(r"%(\d+)", lambda m: f"%{50 - int(m[1])}", SHADPS4_IR).replace("55d0", "7ff6")
    folded = re.sub(r".*Discard\n", "", moved).replace("#0.5", "#0.25")
    for step, text in {"2_ssa": SHADPS4_IR, "9_same": moved, "10_fold": folded}.items():
        write(tmp_path, f"{NAME}.{step}.irprogram.txt", text)
    write(tmp_path, "notes.txt", "not a dump")
    translation = Settings().open(str(tmp_path))
    assert translation.names == ["2_ssa", "9_same", "10_fold"]
    changes = [counts(step.before, step.program) for step in translation.steps[1:]]
    assert changes == [Counts(), Counts(removed=1, changed=1)]
    assert is_pass_folder(tmp_path, BUILTIN_LOADERS)
    write(tmp_path, "other.bin", GCN)
    assert not is_pass_folder(tmp_path, BUILTIN_LOADERS)
    with pytest.raises(InputError, match="use batch"):
        load(tmp_path)


GLSL = """#version 450
layout(set = 1, binding = 0) uniform sampler2DArrayShadow shadows[3];
layout(set = 0, binding = 0) uniform Settings { int layer; float scale; };
layout(set = 0, binding = 1) buffer Counts { uint counts[]; };
layout(set = 0, binding = 2) buffer Weights { float weights[]; };
layout(set = 0, binding = 3, r32ui) uniform uimageBuffer marks;
layout(set = 0, binding = 4) uniform texture3D fog;
layout(set = 0, binding = 5) uniform sampler nearest;
layout(push_constant) uniform Push { float bias; };
layout(location = 0) in vec4 position;
layout(location = 0) out vec4 colour;
float lit(int index) { return texture(shadows[index], position); }
void main() {
    float sum = 0.0;
    for (int i = 0; i < layer; i++) {
        switch (i) {
            case 2: sum += lit(layer); break;
            case 5: discard;
            default: sum = max(sum, weights[i] * scale);
        }
    }
    atomicAdd(counts[layer >> 1], 1u);
    imageStore(marks, layer, uvec4(sum));
    colour = textureLodOffset(sampler3D(fog, nearest), position.xyz, bias, ivec3(1)) * sum;
}
"""


def compiled_glsl(source, target):
    path = source.with_suffix(".spv")
    command = ["glslangValidator", "-V", "--target-env", target, source, "-o", path]
    subprocess.run(command, check=True, capture_output=True)
    return path


@pytest.fixture(scope="module", params=["vulkan1.0", "vulkan1.2"])
def module(request, tmp_path_factory):
    return compiled_glsl(write(tmp_path_factory.mktemp("spirv"), "a.frag", GLSL), request.param)


def test_spirv_has_the_descriptor_table_of_its_source(module):
    step = Settings().open(str(module)).step()
    assert (step.program.header.stage, step.diagnostics) == ("fragment", [])
    rows = {str(row.source): row for row in step.program.descriptors}
    assert {label: (r.kind, r.count, r.written, r.dim, r.format) for label, r in rows.items()} == {
        "push constants": ("constant_buffer", 1, False, "", ""),
        "set 0, binding 0": ("constant_buffer", 1, False, "", ""),
        "set 0, binding 1": ("storage_buffer", 1, True, "", ""),
        "set 0, binding 2": ("storage_buffer", 1, False, "", ""),
        "set 0, binding 3": ("image_buffer", 1, True, "buffer", "r32ui"),
        "set 0, binding 4": ("texture", 1, False, "3d", ""),
        "set 0, binding 5": ("sampler", 1, False, "", ""),
        "set 1, binding 0": ("texture", 3, False, "2d_array", ""),
    }
    assert rows["set 1, binding 0"].depth
    assert all(row.uses for row in rows.values())
    assert "ImageSampleDrefImplicitLod" in explain_descriptor(step.program, 7).steps[0].text


def test_spirv_keeps_the_ids_offsets_and_edges_that_the_disassembler_shows(module):
    program = load(module).snapshots[0].program
    listing = subprocess.check_output(["spirv-dis", "--raw-id", "--offsets", module], text=True)
    shown = re.findall(r"%(\d+) = Op(\w+) %\d+(.*); (0x\w+)", listing.partition("OpLabel")[2])
    modelled = {"IAdd": "iadd.u32", "FMul": "fmul.f32", "SLessThan": "ilt.s32", "FAdd": "fadd.f32"}
    modelled |= {"ShiftRightArithmetic": "shr.s32", "ConvertFToU": "to_int.u32.f32"}
    modelled |= {"ExtInst": "fmax.f32", "CompositeExtract": "extract.f32"}
    assert modelled.keys() <= {name for _, name, _, _ in shown}
    for id, name, _, offset in (each for each in shown if each[1] != "Function"):
        inst = program.definitions[int(id)]
        assert name == "FunctionParameter" or inst.address == int(offset, 16)
        assert inst.op.name == modelled[name] if name in modelled else name in inst.text("name")
    default, first, second = re.search(r"OpSwitch %\d+ %(\d+) 2 %(\d+) 5 %(\d+)", listing).groups()
    assert any(f"b{default}, [2: b{first}], [5: b{second}]" in line for line in lines(program))
    assert len(program.flow.order) == listing.count("OpLabel") + 1


def test_spirv_opens_in_either_byte_order_and_not_when_cut(module, tmp_path):
    data = module.read_bytes()
    count = len(data) // 4
    swapped = write(tmp_path, "a", struct.pack(f">{count}I", *struct.unpack(f"<{count}I", data)))
    assert lines(load(swapped).snapshots[0].program) == lines(load(module).snapshots[0].program)
    with pytest.raises(InputError, match="truncated"):
        load(write(tmp_path, "b.spv", data[:-4]))


def test_an_excerpt_from_a_bug_report_opens(tmp_path):
    excerpt = "\n".join(["```", *SHADPS4_IR.splitlines()[2:4], "[...]", "```"])
    step = imported(tmp_path, excerpt, "pasted.txt")
    assert lines(step.program) == [
        '%8 = opaque.u32 {name="GetUserData SGPR2"}',
        '%9 = opaque.u32 %8, 4 {name="ReadConst flags=0x10"}',
        "return",
    ]


def test_an_empty_syntax_list_leaves_the_edges_to_the_predecessors(tmp_path):
    write(tmp_path, f"{NAME}.asl.txt", "")
    assert imported(tmp_path, SHADPS4_IR).program.flow.successors == EDGES


def test_an_import_is_listed_and_opens_again_from_ir_text(command, tmp_path):
    write(tmp_path, f"{NAME}.asl.txt", SHADPS4_SYNTAX_LIST)
    path = write(tmp_path, f"{NAME}.irprogram.txt", SHADPS4_IR)
    assert "%12 = iadd.u32 %11, 1" in command("disasm", path).out
    text = command("ir", path).out
    assert command("ir", write(tmp_path, "saved.ir", text)) == (0, text, "")


def test_spirv_names_no_guest_unless_shadps4_dumped_it(module, command, tmp_path):
    text = command("ir", module).out
    assert "maxwell" not in text
    dumped = write(tmp_path, f"{NAME}_0.spv", module.read_bytes())
    paths = (module, write(tmp_path, "saved.ir", text), dumped)
    infos = [command("info", path, "--json").json for path in paths]
    assert [(i["isa"], i["driver"]) for i in infos] == [(None, None), (None, None), ("gcn", "ps4")]
    assert command("batch", module, "--json").json["shaders"][0]["isa"] is None


@pytest.mark.parametrize("target", ["vulkan1.0", "vulkan1.3"])
def test_spirv_gives_its_group_size_as_numbers_or_as_ids(tmp_path, target):
    glsl = "#version 450\nlayout(local_size_x = 8, local_size_y = 4) in;\nvoid main() {}"
    path = compiled_glsl(write(tmp_path, "a.comp", glsl), target)
    assert load(path).snapshots[0].program.header.local_size == (8, 4, 1)
