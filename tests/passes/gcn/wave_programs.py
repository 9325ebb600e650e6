"""Seeded random GCN programs that mask lanes as compilers do, and as none would.

They are built from a small fixed set of lines, so that the assembler's store holds them all.
"""

import random
from itertools import count

from explorer.guest.state import InputRows, Region, State
from tests.frontends.gcn.running import MODE, OUTPUT, pack, v_sharp

THREADS = 100
"""A whole wave and part of another."""
DEEPEST = 3

WORK = (
    "v_add_i32 v1, vcc, v1, v2",
    "v_xor_b32 v2, v2, v3",
    "v_mad_u32_u24 v3, v1, 5, v3",
    "v_lshrrev_b32 v1, 1, v3",
    "v_add_i32 v2, vcc, s8, v2",
    "v_mov_b32 v3, s9",
    "v_mov_b32 v4, v1",
    "v_max_u32 v1, v1, v4",
)
STORES = (
    "buffer_store_dword v1, v9, s[0:3], 0 idxen offset:16",
    "buffer_store_dword v2, v9, s[0:3], 0 idxen offset:20",
    "buffer_atomic_add v3, v9, s[0:3], 0 idxen offset:24",
    "buffer_load_dword v4, v9, s[0:3], 0 idxen offset:16",
)
TESTS = (
    *(f"v_and_b32 v5, {mask}, v{n}; v_cmp_eq_u32 vcc, 0, v5" for mask in (1, 7) for n in (1, 2, 3)),
    "v_and_b32 v5, 63, v2; v_cmp_eq_u32 vcc, 0, v5",
    "v_cmp_lt_u32 vcc, v1, v2",
    "v_cmp_gt_u32 vcc, 64, v9",
    "v_cmp_le_u32 vcc, 64, v9",
    "v_mov_b32 v5, s9; v_cmp_lt_u32 vcc, s8, v5",
    "v_cmp_lt_u32 vcc, v1, v2; s_mov_b64 s[10:11], vcc; v_cmp_lt_u32 vcc, v3, v4;"
    "s_or_b64 vcc, vcc, s[10:11]",
)
SCALAR = ("s_add_u32 s8, s8, 3", "s_xor_b32 s9, s9, s8", "s_mov_b32 s9, 5")
"""These run whatever EXEC holds, so they show whether a wave skipped a block."""
ACROSS_LANES = (
    "v_readfirstlane_b32 s8, v2",
    "v_mov_b32 v5, s9; v_readfirstlane_b32 s8, v5",
    "v_readlane_b32 s9, v1, 3",
    "v_writelane_b32 v6, s8, 2",
    "v_readlane_b32 s9, v6, 2",
    "s_bcnt1_i32_b64 s8, exec",
    "v_cmp_lt_u32 vcc, v1, v2; s_mov_b32 s9, vcc_lo",
    "v_mbcnt_lo_u32_b32 v4, exec_lo, 0",
    "ds_swizzle_b32 v4, v2 offset:0x80b1",
    "s_or_saveexec_b64 s[10:11], -1; v_add_i32 v6, vcc, 1, v6; s_mov_b64 exec, s[10:11]",
    "v_cmp_lt_u32 vcc, v1, v2; s_mov_b64 s[12:13], vcc",
    "v_cndmask_b32_e64 v1, v2, v3, s[12:13]",
    "s_not_b64 s[12:13], s[12:13]",
)
IN_QUADS = (
    "ds_swizzle_b32 v4, v2 offset:0x80b1",
    "s_mov_b64 s[10:11], exec; s_wqm_b64 exec, exec; v_xor_b32 v5, v1, v2;"
    "ds_swizzle_b32 v4, v5 offset:0x80b1; s_mov_b64 exec, s[10:11]",
)


def pair(depth, number):
    first = 16 + 8 * depth + 2 * number
    return f"s[{first}:{first + 1}]"


class Generator:
    """`wild` is the chance that a statement lets lanes see one another."""

    def __init__(self, seed, stage, wild):
        self.rng, self.stage, self.wild = random.Random(seed), stage, wild
        self.labels = (f"l{n}" for n in count())

    def block(self, depth):
        return "; ".join(self.statement(depth) for _ in range(self.rng.randint(1, 3)))

    def statement(self, depth):
        rng = self.rng
        if rng.random() < self.wild:
            return rng.choice(SCALAR + ACROSS_LANES + IN_QUADS)
        if depth < DEEPEST and rng.random() < 0.55 - 0.1 * depth:
            forms = (self.masked, self.masked, self.either, self.either, self.loop, self.whole_wave)
            return rng.choice(forms)(depth)
        if self.stage == "fragment" and self.wild and rng.random() < 0.2:
            return rng.choice(IN_QUADS)
        return rng.choice(WORK + STORES if self.stage == "compute" else WORK)

    def skippable(self, body, always=False):
        label = next(self.labels)
        if not always and self.rng.random() < 0.2:
            return body
        return f"s_cbranch_execz {label}; {body}; {label}:"

    def masked(self, depth):
        saved = pair(depth, 0)
        restore = self.rng.choice((f"s_mov_b64 exec, {saved}", f"s_or_b64 exec, exec, {saved}"))
        body = self.skippable(self.block(depth + 1))
        return f"{self.rng.choice(TESTS)}; s_and_saveexec_b64 {saved}, vcc; {body}; {restore}"

    def either(self, depth):
        saved = pair(depth, 0)
        then, otherwise = (self.skippable(self.block(depth + 1)) for _ in range(2))
        start = f"{self.rng.choice(TESTS)}; s_and_saveexec_b64 {saved}, vcc"
        if self.rng.random() < 0.5:
            swap = f"s_andn2_b64 exec, {saved}, exec"
            return f"{start}; {then}; {swap}; {otherwise}; s_mov_b64 exec, {saved}"
        start += f"; s_xor_b64 {saved}, exec, {saved}"
        swap = f"s_or_saveexec_b64 {saved}, {saved}; s_xor_b64 exec, exec, {saved}"
        return f"{start}; {then}; {swap}; {otherwise}; s_or_b64 exec, exec, {saved}"

    def loop(self, depth):
        """Each lane leaves after four iterations at the latest."""
        rng, saved, left = self.rng, pair(depth, 0), pair(depth, 1)
        top, end, counter = next(self.labels), next(self.labels), f"v{10 + depth}"
        start = f"v_and_b32 {counter}, 3, v1; s_mov_b64 {saved}, exec"
        spent = f"v_add_i32 {counter}, vcc, 1, {counter}; v_cmp_lt_u32 vcc, 3, {counter}"
        first, second = self.block(depth + 1), self.block(depth + 1)
        if rng.random() < 0.3:
            on = next(self.labels)
            leave = (
                f"s_and_saveexec_b64 s[10:11], vcc; s_cbranch_execz {on}; {rng.choice(WORK)};"
                f"s_andn2_b64 {left}, {left}, exec; s_cbranch_scc0 {end}; {on}:;"
                f"s_mov_b64 exec, {left}"
            )
            body = f"{first}; {spent}; {leave}; {second}; s_branch {top}; {end}:"
            guarded = self.skippable(f"s_mov_b64 {left}, exec; {top}:; {body}", always=True)
            return f"{start}; {guarded}; s_mov_b64 exec, {saved}"
        if rng.random() < 0.5:
            leave = f"s_andn2_b64 exec, exec, vcc; s_cbranch_scc0 {end}"
            early = f"{rng.choice(TESTS)}; {leave};" * (rng.random() < 0.5)
            body = f"{first}; {early} {second}; {spent}; {leave}; s_branch {top}; {end}:"
            return f"{start}; {top}:; {body}; s_mov_b64 exec, {saved}"
        leave = f"s_or_b64 {left}, vcc, {left}; s_andn2_b64 exec, exec, {left}"
        body = f"{first}; {spent}; {leave}; s_cbranch_execnz {top}"
        return f"{start}; s_mov_b64 {left}, 0; {top}:; {body}; s_or_b64 exec, exec, {left}"

    def whole_wave(self, depth):
        tests = ["s_cmp_lt_u32 s8, s9; s_cbranch_scc1", "s_bitcmp1_b32 s8, 0; s_cbranch_scc0"]
        tests.append("v_mov_b32 v5, s9; v_cmp_lt_u32 vcc, s8, v5; s_cbranch_vccz")
        if self.wild:
            tests += [f"{self.rng.choice(TESTS)}; s_cbranch_vcc{n}z" for n in ("", "n")]
        label = next(self.labels)
        return f"{self.rng.choice(tests)} {label}; {self.block(depth + 1)}; {label}:"

    def source(self):
        start = (
            "s_mov_b32 s8, s4; s_mov_b32 s9, s5; s_mov_b64 s[12:13], 0; s_mov_b32 m0, -1;"
            "s_or_saveexec_b64 s[10:11], -1;"
            + "".join(f"v_mov_b32 v{n}, 0;" for n in (4, 5, 6))
            + "s_mov_b64 exec, s[10:11]"
        )
        first, second = (f"{self.block(0)}; {self.block(0)}" for _ in range(2))
        stop = f"{self.rng.choice(TESTS)}; s_andn2_b64 exec, exec, vcc"
        if self.stage == "compute":
            stop = f"{stop}; s_cbranch_execz end;" * (self.rng.random() < 0.3)
            return (
                f"v_mov_b32 v9, v0; {start}; buffer_load_dwordx3 v[1:3], v9, s[0:3], 0 idxen;"
                f"{first}; buffer_store_dword v3, v9, s[0:3], 0 idxen offset:28; {stop} {second};"
                "buffer_store_dwordx4 v[1:4], v9, s[0:3], 0 idxen; end:; s_endpgm"
            )
        inputs = "".join(f"v_interp_mov_f32 v{1 + n}, p0, attr0.{'xyz'[n]};" for n in range(3))
        kill = (
            f"{self.rng.choice(TESTS)}; s_andn2_b64 s[14:15], s[14:15], vcc;"
            "s_wqm_b64 vcc, s[14:15]; s_and_b64 exec, exec, vcc;"
        ) * (self.rng.random() < 0.5)
        return (
            f"s_mov_b64 s[14:15], exec; s_wqm_b64 exec, exec; {start}; {inputs}"
            f"v_and_b32 v9, 127, v3; {first}; {kill} {second}; s_and_b64 exec, exec, s[14:15];"
            "exp mrt0 v1, v2, v3, v4 done vm; s_endpgm"
        )

    def state(self):
        rng = self.rng
        rows = [[rng.getrandbits(10) for _ in range(8)] for _ in range(THREADS)]
        common = State(
            user_data=(*v_sharp(OUTPUT, 32, THREADS), rng.randrange(8), rng.randrange(8)),
            registers={"pgm_rsrc1": MODE, "pgm_rsrc2": 6 << 1, "ps_input_addr": 2},
        )
        if self.stage == "fragment":
            inputs = InputRows("u32", tuple(tuple(row[:4]) for row in rows[:99]))
            return common._replace(pixels=(11, 9), inputs={"0": inputs})
        memory = (Region(OUTPUT, pack([word for row in rows for word in row])),)
        return common._replace(local_size=(rng.choice((64, THREADS)), 1, 1), memory=memory)


def wave_program(seed, stage="compute", wild=0.0):
    """Its assembly and a state that runs it."""
    generator = Generator(seed, stage, wild)
    return generator.source(), generator.state()
