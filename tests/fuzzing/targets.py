"""Each target takes any bytes. It may refuse them with InputError, and must not fail otherwise."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple
from zlib import crc32

from explorer.backends.emit import emit
from explorer.engine.registry import Registry
from explorer.engine.translation import Translation
from explorer.guest.profiles import parse_host
from explorer.guest.shader import Shader
from explorer.guest.state_file import parse_state, state_to_json
from explorer.ir.diagnostics import InputError
from explorer.ir.text.parser import parse
from explorer.ir.text.printer import format_program
from explorer.loaders.matching import renumber
from tests.corpus import case, cases
from tests.fuzzing.mutation import damage_bytes, damage_state, damage_text
from tests.loaders import builders
from tests.loaders.builders import COMPUTE, FRAGMENT, GCN, VERTEX, load, write

STAGES = (None, "vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute")
_NAMES = ("a.bin", "0_FS_0123456789abcdef.ash", "vs_0x1_0.bin", "guest.toc", "a.irprogram.txt")
_COMPANIONS = {"guest.toc": "guest.data", "a.irprogram.txt": "a.asl.txt"}
_PARTING = b"\n=====\n"
_CODE_SIZE = 256
_ENDINGS = {
    "maxwell": bytes(8) + (0xE30000000007000F).to_bytes(8, "little"),
    "gcn": (0xBF810000).to_bytes(4, "little"),
}
_REGISTRY = Registry()
_CASES = cases()


class Target(NamedTuple):
    seeds: Callable
    run: Callable
    """Takes the bytes and a folder to write in."""
    damage: Callable


def _translate(shader, pipeline=None):
    translation = Translation(shader, registry=_REGISTRY, pipeline=pipeline, verify=True)
    assert translation.listing.end_reason
    assert bool(translation.guest_flow.blocks) <= bool(shader.code)
    translation.step()
    for step in translation.steps:
        # IR text can claim to be past a step that it never went through.
        if step.failure and shader.snapshots and step.failure.endswith("must run first\n"):
            return translation
        assert step.failure is None, f"{step.name}: {step.failure}"
    for language in ("glsl", "spirv") if pipeline is None else ():
        assert emit(translation.step().program, language).content
    return translation


def _containers():
    """The first byte chooses the file's name. What follows the parting is its companion."""
    vertex, compute = builders.nvn_sections(VERTEX, 0, b"1234"), builders.nvn_sections(COMPUTE, 5)
    binary = builders.sb(1, GCN, [0, 0, 0, 0, 0, 1], b"\x12\0\0\0", b"\0\4\3\0")
    stage = builders.yuzu_stage(4, FRAGMENT, [(8, 2)], [(8, 0)], [(1, 0, 7)])
    records = builders.yuzu_record(stage), builders.yuzu_record(builders.yuzu_stage(5, COMPUTE))
    files = (
        builders.dksh((0, VERTEX), (5, COMPUTE)),
        builders.GLOBALS.read_bytes(),
        builders.nvn_bundle(vertex, compute),
        builders.bnsh({0: vertex}, {5: compute}),
        b"FSHA".ljust(64, b"\0") + builders.bnsh({0: vertex}),
        builders.yuzu_cache(*records),
        builders.sb(2, GCN, [0] * 11),
        builders.sb(4, GCN, [0, 0, 8, 8, 1, 0]),
        builders.gles(binary),
        builders.with_record(GCN, 0, b"\2\0\0\0"),
        builders.zipped({"a/b.ash": COMPUTE, "c.zip": builders.zipped({"d.sb": binary})}),
        builders.zipped({"a.ash": COMPUTE}, method=0),
        VERTEX,
    )
    caches = (
        b"TOCG".ljust(32, b"\0") + builders.words(0, len(VERTEX), 0, 0) + _PARTING + block
        for block in (builders.packed(VERTEX, method) for method in range(3))
    )
    named = [b"\1" + FRAGMENT[0x50:], b"\2" + GCN, *(b"\3" + each for each in caches)]
    return [b"\0" + each for each in files] + named


def _modules():
    return [b"\0" + builders.compiled(case(name)) for name in ("switch_bytecode", "shadow_pcf")]


def _dumps():
    text, nodes = builders.SHADPS4_IR.encode(), builders.SHADPS4_SYNTAX_LIST.encode()
    bare = re.sub(rb" predecessors.*", b"", text)
    return [b"\4\n" + text + _PARTING + nodes, b"\4\n" + bare]


def _open(data, folder):
    """Gives the programs that open."""
    programs = []
    name = _NAMES[sum(data[:1]) % len(_NAMES)]
    content, _, companion = data[1:].partition(_PARTING)
    write(folder, _COMPANIONS.get(name, "unused"), companion)
    for row in builders.listed(write(folder, name, content))[:4]:
        assert "raised" not in (row.problem or "")
        with suppress(InputError):
            shader = load(row.location)
            program = Translation(shader, registry=_REGISTRY).steps[0].program
            if shader.final:
                assert format_program(renumber(program, program))
            programs.append(program)
    return programs


def _pieces_of_code(isa):
    """The first byte chooses the stage."""
    shaders = [load(each.binary) for each in cases(isa) if not each.name.startswith("uber")]
    return [
        bytes([STAGES.index(shader.stage)]) + shader.code[at : at + _CODE_SIZE]
        for shader in shaders
        for at in range(0, len(shader.code.rstrip(b"\0")), _CODE_SIZE)
    ]


def _code(isa):
    def run(data, folder):
        stage = STAGES[sum(data[:1]) % len(STAGES)]
        # The passes take most of the time, so one input in eight goes through them.
        pipeline = () if crc32(data) % 8 else None
        _translate(Shader("code", isa, data[1:] + _ENDINGS[isa], stage), pipeline)

    def damage(data, donor, random):
        code = data[1:]
        for _ in range(random.choice((1, 4, 16))):
            code = damage_bytes(code, donor[1:], random) or code
        return data[:1] + code

    return Target(cache(lambda: _pieces_of_code(isa)), run, damage)


def _ir_texts():
    texts = []
    for isa in _ENDINGS:
        for piece in _pieces_of_code(isa)[::40]:
            shader = Shader("code", isa, piece[1:129] + _ENDINGS[isa], STAGES[piece[0]])
            texts += _printed_steps(Translation(shader))[::12]
    for name in ("buffer_branch_select", "sampler_array_decals", "nested_loop_exits"):
        for binary in ("maxwell.dksh", "gcn.bin"):
            texts += _printed_steps(Translation(load(case(name, binary).binary)))[6::4]
    return [each.encode() for each in texts if each.count("\n") < 200]


def _printed_steps(translation):
    translation.step()
    return [format_program(step.program, step.name) for step in translation.steps]


def _ir(data, folder):
    program = _translate(load(write(folder, "a.ir", data), format="ir")).steps[0].program
    text = format_program(program)
    assert format_program(parse(text).program) == text


def _settings_files():
    states = [each.state_json | {"expect": None} for each in cases()]
    host = {"storage_alignment": 256, "float16": False, "subgroup_size": 32}
    texts = [json.dumps(each, indent=0).encode() for each in (host, *states)]
    return [each for each in texts if len(each) < 8000]


def _settings(data, folder):
    with suppress(InputError):
        parse_host(data)
    saved = json.dumps(state_to_json(parse_state(data)))
    assert json.dumps(state_to_json(parse_state(saved))) == saved


def _states_of_shaders():
    """Each says which shader it is for, in a key that is otherwise ignored."""
    small = (each for each in cases() if each.binary.stat().st_size < 1200)
    states = [
        each.state_json | {"about": str(each), "expect": None, "inputs": {}} for each in small
    ]
    for texture in (texture for state in states for texture in state.get("textures", ())):
        texture.pop("data", None)
    texts = [json.dumps(each, indent=0).encode() for each in states]
    return [each for each in texts if len(each) < 20_000]


def _with_state(data, folder):
    state = parse_state(data)
    for each in filter(lambda each: str(each).encode() in data, _CASES):
        _translate(load(each.binary, state=state))


TARGETS = {
    "containers": Target(cache(_containers), _open, damage_bytes),
    "spirv": Target(cache(_modules), _open, damage_bytes),
    "dumps": Target(cache(_dumps), _open, damage_text),
    "maxwell": _code("maxwell"),
    "gcn": _code("gcn"),
    "ir": Target(cache(_ir_texts), _ir, damage_text),
    "states": Target(cache(_states_of_shaders), _with_state, damage_state),
    "settings": Target(cache(_settings_files), _settings, damage_text),
}
