"""Whole PTX programs with control flow or cooperating threads, and the same in Python.

Thread t of 64 gets word t of the data in `v`, and leaves its result there.
"""

from collections.abc import Callable
from typing import NamedTuple

THREADS = 64
FRAME = """
{functions}
.visible .entry kernel(.param .u64 data) {{
.reg .b64 at; .reg .b32 t, v, x, y, z; .reg .pred p, q;
ld.param.u64 at, [data]; cvta.to.global.u64 at, at; mov.u32 t, %tid.x; mad.wide.u32 at, t, 4, at;
ld.global.b32 v, [at];
{body};
st.global.b32 [at], v;
}}
"""


class Program(NamedTuple):
    name: str
    body: str
    expected: Callable
    """From the thread's number and every thread's input."""
    functions: str = ""

    @property
    def ptx(self):
        return FRAME.format(functions=self.functions, body=self.body)


def warp(t, data):
    return data[t & 32 : (t & 32) + 32]


def switch_in_loop(t, data):
    v, total = data[t], 0
    while v:
        arm, v = v & 7, v >> 3
        if arm == 4:
            break
        total = [total + 1, total * 3, (total ^ 0x55) + 9, total + 9][arm] if arm < 4 else total - 2
    return total


def collatz(v):
    steps = 0
    while v > 1:
        v, steps = v // 2 if v % 2 == 0 else 3 * v + 1, steps + 1
    return steps


def shuffled(mode, bounds, source):
    """`source` gives the lane read from the own lane and the operand; None when out of range."""

    def expected(t, data):
        lane = source(t % 32, data[t] % 32)
        return data[t] + 1 if lane is None else warp(t, data)[lane]

    body = f"shfl.sync.{mode}.b32 x|p, v, v, {bounds}, -1; @!p add.u32 x, x, 1; mov.b32 v, x"
    return Program(f"shuffle {mode} {bounds:#x}", body, expected)


PROGRAMS = [
    Program(
        "switch in a loop",
        """mov.u32 x, 0;
        again: setp.eq.u32 p, v, 0; @p bra done; and.b32 y, v, 7; shr.u32 v, v, 3;
        min.u32 y, y, 5; table: .branchtargets c0, c1, c2, c3, done, other; brx.idx y, table;
        c0: add.u32 x, x, 1; bra again;
        c1: mul.lo.u32 x, x, 3; bra again;
        c2: xor.b32 x, x, 0x55;
        c3: add.u32 x, x, 9; bra again;
        other: sub.u32 x, x, 2; bra again;
        done: mov.b32 v, x""",
        switch_in_loop,
    ),
    Program(
        "calls under divergence",
        """and.b32 x, v, 63; call (y), steps, (x); setp.gt.u32 p, y, 12; @p bra done;
        bfe.u32 x, v, 6, 5; call (z), steps, (x); mad.lo.u32 y, z, 100, y;
        done: mov.b32 v, y""",
        lambda t, data: (n := collatz(data[t] & 63)) + (n <= 12) * 100 * collatz(data[t] >> 6 & 31),
        """.func (.reg .b32 n) steps(.reg .b32 v) {
        .reg .b32 x; .reg .pred p; mov.u32 n, 0;
        again: setp.le.u32 p, v, 1; @p ret; add.u32 n, n, 1; and.b32 x, v, 1; setp.eq.u32 p, x, 0;
        @p shr.u32 v, v, 1; @!p mad.lo.u32 v, v, 3, 1; bra again; }""",
    ),
    Program(
        "barrier reductions",
        """and.b32 x, v, 1; setp.ne.u32 p, x, 0; bar.red.popc.u32 y, 0, p;
        bar.red.and.pred q, 0, p; @q add.u32 y, y, 100;
        bar.red.or.pred q, 0, !p; @q add.u32 y, y, 1000;
        setp.lt.u32 p, t, 64; bar.red.and.pred q, 0, p; @q add.u32 y, y, 10000; mov.b32 v, y""",
        lambda t, data: sum(each & 1 for each in data) + 11000,
    ),
    Program(
        "lane masks",
        """mov.u32 x, %lanemask_eq; mov.u32 y, %lanemask_le; mad.lo.u32 x, x, 3, y;
        mov.u32 y, %lanemask_gt; mad.lo.u32 x, x, 5, y; mov.u32 y, %lanemask_ge; xor.b32 v, x, y""",
        lambda t, data: ((bit := 1 << t % 32) * 3 + 2 * bit - 1) * 5 - 2 * bit ^ -bit,
    ),
    Program(
        "ballot of the lanes that took a branch",
        """and.b32 x, v, 1; setp.eq.u32 p, x, 0; @p bra done; activemask.b32 v;
        done: not.b32 v, v""",
        lambda t, data: (
            ~(
                sum((each & 1) << n for n, each in enumerate(warp(t, data)))
                if data[t] & 1
                else data[t]
            )
        ),
    ),
    Program(
        "float addition in shared memory",
        """.shared .f32 total; st.shared.f32 [total], 0f00000000; bar.sync 0; and.b32 x, v, 255;
        cvt.rn.f32.u32 x, x; atom.shared.add.f32 y, [total], x; bar.sync 0;
        ld.shared.f32 x, [total]; cvt.rzi.u32.f32 v, x""",
        lambda t, data: sum(each & 255 for each in data),
    ),
    shuffled("idx", 0x1F, lambda lane, b: b),
    shuffled("idx", 0x181F, lambda lane, b: lane & 24 | b & 7),
    shuffled("up", 0x1000, lambda lane, b: lane - b if lane - b >= lane & 16 else None),
    shuffled("down", 0x101F, lambda lane, b: lane + b if lane + b <= lane | 15 else None),
    shuffled("bfly", 0x181F, lambda lane, b: lane ^ b if lane ^ b <= lane | 7 else None),
]
