"""Lifts assembly and runs the lifted IR."""

import struct

from explorer.execute.interpreter import interpret
from explorer.frontends.gcn import frontend
from explorer.guest.shader import Shader
from explorer.guest.state import Region, State
from explorer.ir.verify import verify
from tests.frontends.gcn.assembler import assemble

MODE = 0x2C0000 | 15
"""pgm_rsrc1: flush 32-bit denormals, clamp NaN to 0, 64 VGPRs."""
INPUT, OUTPUT, DATA = 0x10000, 0x20000, 0x30000


def f32(value):
    return struct.unpack("<I", struct.pack("<f", value))[0]


def from_f32(bits):
    return struct.unpack("<f", struct.pack("<I", bits))[0]


def pack(words):
    return struct.pack(f"<{len(words)}I", *(word & 0xFFFFFFFF for word in words))


def unpack(data):
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def v_sharp(address, stride, records, word3=0x27FAC):
    return (address, stride << 16, records, word3)


def lift(source, stage="compute", *, companions=(), vertex_inputs=(), **state):
    code = assemble(source)
    shader = Shader("test", "gcn", code, stage, "ps4", state=State(**state))
    shader = shader._replace(companions=dict(companions), vertex_inputs=vertex_inputs)
    lifted = frontend.lift(shader)
    assert verify(lifted.program) == []
    return lifted


def run(source, stage="compute", *, companions=(), vertex_inputs=(), **state):
    lifted = lift(source, stage, companions=companions, vertex_inputs=vertex_inputs, **state)
    results = interpret(lifted.program, State(**state), assemble(source)).results()
    assert [d for d in lifted.diagnostics + results.diagnostics if d.severity == "error"] == []
    return results


def _launch(source, rows, lanes, mode, data, user_data, textures=()):
    """Rows of eight words in, and rows of eight out. s[8:11] is the V# of `data`."""
    user_data = (*v_sharp(INPUT, 32, len(rows)), *v_sharp(OUTPUT, 32, len(rows)), *user_data)
    padded = [word for row in rows for word in (*row, *[0] * 8)[:8]]
    memory = [Region(INPUT, pack(padded)), Region(OUTPUT, bytes(32 * len(rows)))]
    results = run(
        source,
        local_size=(lanes, 1, 1),
        groups=(len(rows) // lanes, 1, 1),
        shared_size=4096,
        user_data=user_data,
        registers={"pgm_rsrc1": mode, "pgm_rsrc2": 16 << 1 | 1 << 7},
        memory=(*memory, Region(DATA, data)),
        textures=textures,
    )
    words = unpack(results.memory[1].data)
    return [words[at : at + 8] for at in range(0, len(words), 8)], results


def in_lanes(body, rows, *, mode=MODE, data=bytes(4), user_data=None, textures=()):
    """Run one group with a row of words in v1 to v8 of each lane; give the rows of v10 to v17."""
    source = (
        "buffer_load_dwordx4 v[1:4], v0, s[0:3], 0 idxen;"
        "buffer_load_dwordx4 v[5:8], v0, s[0:3], 0 idxen offset:16;"
        + "".join(f"v_mov_b32 v{number}, 0;" for number in range(10, 18))
        + f"s_mov_b64 s[60:61], exec; {body}; s_mov_b64 exec, s[60:61];"
        "buffer_store_dwordx4 v[10:13], v0, s[4:7], 0 idxen;"
        "buffer_store_dwordx4 v[14:17], v0, s[4:7], 0 idxen offset:16; s_endpgm"
    )
    user_data = user_data or (*v_sharp(DATA, 0, len(data)), 0, 0, 0, 0)
    return _launch(source, rows, len(rows), mode, data, user_data, textures)


def in_waves(body, rows):
    """Run a wave for each row, with its words in s20 to s27; give the rows of s28 to s31 and SCC.

    SCC starts as whether s27 is set.
    """
    source = (
        "s_lshl_b32 s17, s16, 5; s_buffer_load_dwordx8 s[20:27], s[0:3], s17;"
        "s_mov_b64 s[28:29], 0; s_mov_b64 s[30:31], 0; s_cmp_lg_u32 s27, 0;"
        f"{body}; s_cselect_b32 s32, 1, 0; v_mov_b32 v0, s16;"
        + "".join(f"v_mov_b32 v{10 + n}, s{28 + n};" for n in range(5))
        + "buffer_store_dwordx4 v[10:13], v0, s[4:7], 0 idxen;"
        "buffer_store_dword v14, v0, s[4:7], 0 idxen offset:16; s_endpgm"
    )
    return [row[:5] for row in _launch(source, rows, 1, MODE, bytes(4), (0,) * 8)[0]]
