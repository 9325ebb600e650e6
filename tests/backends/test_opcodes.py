"""Every opcode in every stage is emitted validly, or left out with an error at its address."""

import random

import pytest

from explorer.backends.emit import emit
from explorer.frontends.builder import Builder
from explorer.guest.formats import FORMATS
from explorer.ir import opcodes as ops
from explorer.ir.descriptors import CbufSource, CbufWord, Descriptor
from explorer.ir.op import OPCODES
from explorer.ir.operands import Const
from explorer.ir.program import Header, Program
from explorer.ir.text.parser import parse
from explorer.ir.types import BOOL, BUFFER, F16, F32X4, IMAGE, RESOURCES, SAMPLER
from explorer.ir.verify import verify
from tests.backends.validators import assert_valid

STAGES = "vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute"
FLOW = ops.PHI, *ops.MARKERS
OF_THE_MACHINE = [
    op
    for op in OPCODES.values()
    if not (op.meaning or op.terminator or op.base in FLOW or op.result in RESOURCES)
]
NAMERS = {
    BUFFER: ops.BUFFER_DESCRIPTOR,
    IMAGE: ops.IMAGE_DESCRIPTOR,
    SAMPLER: ops.SAMPLER_DESCRIPTOR,
}


class Mixer:
    """Each opcode with random attributes and roles, on constants and on values."""

    def __init__(self, seed):
        self.rng, self.builder, self.rows = random.Random(seed), Builder(), []
        self.emit = self.builder.emit

    def resource(self, type):
        rng = self.rng
        kind = {BUFFER: "storage_buffer", IMAGE: "texture", SAMPLER: "sampler"}[type]
        if sum(row.kind == kind for row in self.rows) < 4:
            source = CbufSource(CbufWord(0, 8 * len(self.rows)), 8)
            count, format = rng.choice([1, 1, 2]), rng.choice(["", *FORMATS])
            self.rows.append(Descriptor(kind, source, count, True, format=format))
        row = rng.choice([n for n, each in enumerate(self.rows) if each.kind == kind])
        return self.emit(NAMERS[type], self.word(), row=row)

    def word(self):
        return self.rng.choice([Const(0), Const(1), self.emit(ops.LOAD_CONSTANT, 1, 0)])

    def operand(self, type):
        if type in RESOURCES:
            return self.resource(type)
        if type.bits == 64:
            return self.emit(ops.PACK64, self.word(), self.word())
        op = {BOOL: ops.IEQ, F16: ops.LOW_HALF, F32X4: ops.UNPACK_10_11_11}.get(type)
        return self.emit(op, *(self.word() for _ in op.operands)) if op else self.word()

    def attributes(self, op):
        defaults = {int: 0, str: "1032", bool: self.rng.random() < 0.3}
        chosen = {
            name: self.rng.choice(spec.choices) if spec.choices else defaults[spec.kind]
            for name, spec in op.attrs.items()
        }
        if "attribute" in chosen and self.rng.random() < 0.7:
            chosen["attribute"] = self.rng.choice(["1", "2", *list(ops.ATTRIBUTES)[-13:]])
        if "bits" in chosen and op.variant and op.variant.bits == 64:
            chosen["bits"] = 32
        if op.variant and op.variant.bits == 64 and chosen.get("operation", "").endswith("halves"):
            chosen["operation"] = "add"
        return chosen

    def program(self, stage):
        repeated = [op for op in OF_THE_MACHINE if op.roles and op.base is op] * 3
        for address, op in enumerate([*OF_THE_MACHINE, *repeated], 1):
            self.builder.begin(8 * address)
            attrs = self.attributes(op)
            roles = {r: self.operand(t) for r, t in op.roles.items() if self.rng.random() < 0.25}
            if "operation" in attrs:
                is_compared = attrs["operation"] == "compare_exchange"
                roles["compare"] = self.operand(op.result) if is_compared else None
            self.emit(op, *map(self.operand, op.operands), **roles, **attrs)
        self.builder.terminate(ops.RETURN)
        made = self.builder.finish(Header(stage=stage, output_vertices=3)).program
        return Program(made.header, made.blocks, made.next_value, made.next_block, tuple(self.rows))


@pytest.mark.parametrize("stage", STAGES)
def test_any_use_of_any_opcode_gives_valid_code(stage, tmp_path):
    programs = [Mixer(f"{stage}{seed}").program(stage) for seed in range(2)]
    assert [verify(program) for program in programs] == [[], []]
    assert_valid(programs, tmp_path)


@pytest.mark.parametrize("language", ["glsl", "spirv"])
@pytest.mark.parametrize(
    ("stage", "lines", "why"),
    [
        ("compute", "%h = texture_handle 1\n%1 = sample %h {dim=2d}", "not traced to a descriptor"),
        ("vertex", "discard true", "only a fragment shader can discard"),
        ("vertex", "%1 = opaque.u32 {name=mystery}", "no host has it"),
    ],
)
def test_what_is_left_out_is_an_error_at_its_instruction(language, stage, lines, why):
    program = parse(f"shader stage={stage}\nb0:\n{lines} @0x40\nreturn").program
    (error,) = emit(program, language).diagnostics
    assert (error.severity, error.code, error.address) == ("error", "not-emitted", 0x40)
    assert why in error.message


@pytest.mark.parametrize(
    ("level", "codes"),
    [("lod=0.0", []), *((f"{role}=1.0", ["approximate"]) for role in ("lod", "bias", "min_lod"))],
)
def test_a_gather_that_may_leave_the_first_level_is_approximate(level, codes):
    text = f"""shader stage=fragment; descriptor texture; b0:; %t = image_descriptor 0 {{row=0}}
        %r = gather %t, x=0.5, y=0.5, {level} {{dim=2d}}; return"""
    emitted = emit(parse(text.replace(";", "\n")).program, "glsl")
    assert [each.code for each in emitted.diagnostics] == codes
