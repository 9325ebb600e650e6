"""Seeded random programs in lifted form, each with a state that runs it."""

import random
import struct

from explorer.engine.translation import Translation
from explorer.frontends.builder import Builder
from explorer.guest.shader import Shader, Snapshot
from explorer.guest.sharps import BufferSharp
from explorer.guest.state import Region, State
from explorer.ir import opcodes as ops
from explorer.ir.flow import Flow
from explorer.ir.op import OPCODES
from explorer.ir.operands import Const, Register
from explorer.ir.program import Header
from explorer.ir.types import BOOL, F16, F32, F32X4, F64, U32, U64

THREADS = 80
WORDS = 16
"""Each thread has this many words of its own, which hold its inputs and then its results."""
ADDRESS = 0x2_0040_0010
STORAGE_SLOT = 0x310

FAMILIES = [op for op in OPCODES.values() if op.meaning and op.base is op]
COMMON = [ops.IADD, ops.ISUB, ops.AND, ops.OR, ops.XOR, ops.SHL, ops.SHR, ops.SELECT, ops.IMUL]
POOLS = {
    "32": [Register(f"R{n}") for n in range(6)],
    "64": [Register(f"D{n}") for n in range(2)],
    "16": [Register("H0")],
    "bool": [Register(f"P{n}") for n in range(3)],
}
INTEGERS = [0, 0, 1, 1, 2, 3, 8, 16, 16, 24, 31, 32, 255, 0xFFFF, 1 << 16, 1 << 31, 1 << 32, -1, -2]
FLOATS = [0.0, -0.0, 1.0, 1.0, -1.0, 0.5, 2.0, 3.25, 1e-40, float("inf"), float("nan")]


def random_word(rng):
    kinds = [rng.choice(INTEGERS), rng.choice(FLOATS), rng.uniform(-4, 4), rng.getrandbits(32)]
    return F32.encode(rng.choice([*kinds, rng.randrange(8)]))


class Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.builder = Builder()
        self.emit = self.builder.emit
        self.address = 0
        self.recent = []

    def begin(self):
        """Start a guest instruction."""
        self.address += 8
        self.builder.begin(self.address)
        self.recent = []

    def open(self, block):
        self.builder.open_block(block, self.address + 8)
        self.begin()

    def assign(self, register, source, type=U32):
        self.builder.write(register, source, type)
        self.begin()

    def thread(self):
        group = self.emit(ops.SYSTEM_VALUE, name="group_id")
        local = self.emit(ops.SYSTEM_VALUE, name="local_id")
        return self.emit(ops.IADD, self.emit(ops.IMUL, group, THREADS // 2), local)

    def own_offset(self, word):
        return self.emit(ops.IADD, self.emit(ops.IMUL, self.thread(), 4 * WORDS), 4 * word)

    def leaf(self, type):
        return self.rng.choice(POOLS[type.storage])

    def operand(self, type, depth):
        rng = self.rng
        again = [value for value, made in self.recent if type.accepts(made)]
        if type is F32X4:
            return self.emit(ops.UNPACK_10_11_11, self.operand(U32, depth - 1))
        if again and rng.random() < 0.15:
            return rng.choice(again)
        if depth > 0 and rng.random() < 0.55:
            return self.expression(type, depth - 1)
        if rng.random() < 0.4:
            return Const(type.encode(rng.choice(FLOATS if type.is_float else INTEGERS)))
        return self.leaf(type)

    def expression(self, type, depth=2):
        rng, variants = self.rng, []
        while not variants:
            family = rng.choice(COMMON if rng.random() < 0.3 else FAMILIES)
            variants = [op for op in family.variants if type.accepts(op.result)]
        op = rng.choice(variants)
        operands = [self.operand(each, depth) for each in op.operands]
        if op.base in (ops.BIT_EXTRACT, ops.BIT_INSERT):
            offset = rng.choice([0, 0, 8, 16, 16, rng.randint(0, 32)])
            count = rng.choice([32 - offset, min(16, 32 - offset), rng.randint(0, 32 - offset)])
            varying = rng.random() < 0.2
            operands[-2:] = (
                [self.emit(ops.AND, a, 15) for a in operands[-2:]] if varying else (offset, count)
            )
        attrs = {name: self.attribute(name, spec) for name, spec in op.attrs.items()}
        value = self.emit(op, *operands, **attrs)
        self.recent.append((value, op.result))
        return value

    def attribute(self, name, spec):
        if spec.default is None:
            return self.rng.randrange(256 if name == "pattern" else 4)
        return self.rng.choice([spec.default, self.rng.choice(spec.choices or (False, True))])

    def condition(self):
        if self.rng.random() < 0.4:
            return self.operand(BOOL, 2)
        bit = self.emit(ops.AND, self.leaf(U32), 1 << self.rng.choice([0, 1, 2, 23, 29]))
        return self.emit(ops.INE, bit, 0)

    def memory(self):
        words = [random_word(self.rng) for _ in range(THREADS * WORDS)]
        return (Region(ADDRESS, struct.pack(f"<{len(words)}I", *words)),)


class MaxwellGenerator(Generator):
    """Any flow graph. Lane operations appear only where every loop has one entry."""

    def __init__(self, seed):
        super().__init__(seed)
        self.irreducible = self.rng.random() < 0.3

    def place(self, word):
        low, high = (self.emit(ops.LOAD_CONSTANT, 0, STORAGE_SLOT + at) for at in (0, 4))
        offset = self.own_offset(word)
        carry = self.emit(ops.SELECT, self.emit(ops.CARRY, low, offset, False), 1, 0)
        return self.emit(
            ops.PACK64, self.emit(ops.IADD, low, offset), self.emit(ops.IADD, high, carry)
        )

    def statement(self):
        rng, register, roll = self.rng, self.leaf(U32), self.rng.random()
        if roll < 0.08:
            self.emit(ops.STORE_GLOBAL, self.place(rng.randrange(WORDS)), self.operand(U32, 1))
            self.begin()
        elif roll < 0.14:
            self.assign(register, self.emit(ops.LOAD_GLOBAL, self.place(rng.randrange(WORDS))))
        elif roll < 0.22:
            other = self.leaf(U32)
            self.builder.write(other, register)
            self.assign(register, other)
        elif roll < 0.3 and not self.irreducible:
            self.assign(register, self.emit(ops.XOR, register, self.across_lanes()))
        else:
            type = rng.choice([U32, U32, F32, F32, U64, F64, F16, BOOL, BOOL])
            self.assign(self.leaf(type), self.expression(type), type)

    def across_lanes(self):
        op = self.rng.choice([ops.BALLOT, ops.VOTE_ANY, ops.VOTE_ALL, ops.READ_FIRST_LANE])
        value = self.emit(op, self.leaf(U32) if op is ops.READ_FIRST_LANE else self.condition())
        return self.emit(ops.SELECT, value, 5, 9) if op.result is BOOL else value

    def load_registers(self):
        for word, register in enumerate(POOLS["32"]):
            self.assign(register, self.emit(ops.LOAD_GLOBAL, self.place(word)))
        for register in POOLS["64"]:
            self.assign(register, self.emit(ops.PACK64, self.leaf(U32), self.leaf(U32)), U64)
        for register in POOLS["bool"]:
            self.assign(register, self.emit(ops.ILT, self.leaf(U32), self.leaf(U32)), BOOL)
        self.assign(POOLS["16"][0], self.emit(ops.HIGH_HALF, self.leaf(U32)), F16)
        self.assign(Register("FUEL"), 6)

    def store_registers(self):
        words = [*POOLS["32"], self.emit(ops.PACK_HALVES, *POOLS["16"] * 2)]
        words += [self.emit(half, each) for each in POOLS["64"] for half in (ops.LOW32, ops.HIGH32)]
        words += [self.emit(ops.SELECT, each, 1, 0) for each in POOLS["bool"]]
        for word, value in enumerate(words):
            self.emit(ops.STORE_GLOBAL, self.place(word), value)

    def generate(self):
        rng, builder = self.rng, self.builder
        blocks = [builder.new_block() for _ in range(rng.randint(2, 12))]
        forward = {
            block: (blocks[n + 1], *rng.choices(blocks[n + 1 : n + 6], k=rng.choice([0, 1, 1, 3])))
            for n, block in enumerate(blocks[:-1])
        }
        flow = Flow({**forward, blocks[-1]: ()})
        self.load_registers()
        builder.terminate(ops.JUMP, targets=(blocks[0],))
        for block, targets in forward.items():
            self.open(block)
            for _ in range(rng.randint(0, 4)):
                self.statement()
            if rng.random() < 0.35:
                earlier = [
                    b
                    for b in blocks
                    if b <= block and (self.irreducible or flow.dominates(b, block))
                ]
                self.maybe_go_back(rng.choice(earlier))
            self.leave(rng.sample(targets, len(targets)))
        self.open(blocks[-1])
        self.store_registers()
        builder.terminate(ops.RETURN)
        record = struct.pack("<QI", ADDRESS, 4 * THREADS * WORDS)
        constants = {0: bytes(STORAGE_SLOT) + record}
        header = Header("maxwell", local_size=(THREADS // 2, 1, 1))
        state = State(groups=(2, 1, 1), constant_buffers=constants, memory=self.memory())
        return builder.finish(header).program, state

    def maybe_go_back(self, target):
        fuel, onward = Register("FUEL"), self.builder.new_block()
        self.assign(fuel, self.emit(ops.ISUB, self.emit(ops.IMAX, fuel, 1), 1))
        again = self.emit(ops.AND[BOOL], self.emit(ops.INE, fuel, 0), self.condition())
        self.builder.terminate(ops.BRANCH, again, targets=(target, onward))
        self.open(onward)

    def leave(self, targets):
        if len(targets) == 1:
            self.builder.terminate(ops.JUMP, targets=tuple(targets))
        elif len(targets) == 2:
            self.builder.terminate(ops.BRANCH, self.condition(), targets=tuple(targets))
        else:
            selector = self.emit(ops.AND, self.leaf(U32), 3)
            self.builder.terminate(ops.SWITCH, selector, 0, 1, 3, targets=tuple(targets))


EXEC, SCALAR = Register("EXEC"), Register("S0")


class GcnGenerator(Generator):
    """Whole-wave code with the EXEC idioms of compilers, in the shapes that lifting gives them."""

    def __init__(self, seed):
        super().__init__(seed)
        self.masks = 0
        self.crosses_lanes = self.rng.random() < 0.3

    def leaf(self, type):
        rng = self.rng
        if type is BOOL:
            return self.emit(ops.LANE_BIT, Register("VCC"))
        if type.bits == 64:
            return self.emit(ops.PACK64, self.leaf(U32), self.leaf(U32))
        word = rng.choice([*POOLS["32"], SCALAR])
        return self.emit(ops.LOW_HALF, word) if type is F16 else word

    def active(self):
        return self.emit(ops.LANE_BIT, EXEC)

    def compare(self):
        return self.emit(ops.BALLOT[U64], self.emit(ops.AND[BOOL], self.condition(), self.active()))

    def vector_write(self, value, register=None):
        register = register or self.rng.choice(POOLS["32"])
        self.assign(register, self.emit(ops.SELECT, self.active(), value, register))

    def saved(self, mask):
        self.masks += 1
        register = Register(f"M{self.masks}")
        self.assign(register, mask, U64)
        return register

    def without(self, mask, other):
        return self.emit(ops.AND[U64], mask, self.emit(ops.NOT[U64], other))

    def buffer(self):
        return self.emit(
            ops.BUFFER_SHARP, *(self.emit(ops.USER_DATA, register=n) for n in range(4))
        )

    def guarded(self, condition, body):
        inside, after = self.builder.new_block(), self.builder.new_block()
        self.builder.terminate(ops.BRANCH, condition, targets=(inside, after))
        self.open(inside)
        body()
        self.builder.terminate(ops.JUMP, targets=(after,))
        self.open(after)

    def store(self, word, register):
        def body():
            self.emit(ops.STORE_BUFFER, self.buffer(), self.own_offset(word), register)

        self.guarded(self.active(), body)

    def masked(self, depth, loop):
        if self.rng.random() < 0.6:
            self.guarded(self.emit(ops.INE[U64], EXEC, 0), lambda: self.body(depth, loop))
        else:
            self.body(depth, loop)

    def branch(self, depth, loop):
        outer = self.saved(EXEC)
        taken = self.saved(self.compare())
        self.assign(EXEC, self.emit(ops.AND[U64], EXEC, taken), U64)
        self.masked(depth, loop)
        if self.rng.random() < 0.5:
            self.assign(EXEC, self.without(outer, taken), U64)
            self.masked(depth, loop)
        self.assign(EXEC, self.without(outer, loop) if loop else outer, U64)

    def loop(self, depth):
        outer, left = self.saved(EXEC), self.saved(Const(0))
        counter, head, after = Register(f"N{self.masks}"), *(self.builder.new_block() for _ in "ab")
        self.assign(counter, 0)
        self.builder.terminate(ops.JUMP, targets=(head,))
        self.open(head)
        self.body(depth, left)
        self.assign(counter, self.emit(ops.IADD, counter, 1))
        self.vector_write(self.emit(ops.XOR, self.leaf(U32), counter))
        limit = self.emit(ops.AND, self.leaf(U32), 3)
        done = self.emit(ops.AND[BOOL], self.emit(ops.IGT, counter, limit), self.active())
        self.leave(left, self.emit(ops.BALLOT[U64], done))
        self.builder.terminate(ops.BRANCH, self.emit(ops.INE[U64], EXEC, 0), targets=(head, after))
        self.open(after)
        self.assign(EXEC, outer, U64)

    def leave(self, left, lanes):
        self.assign(left, self.emit(ops.OR[U64], left, lanes), U64)
        self.assign(EXEC, self.without(EXEC, left), U64)

    def body(self, depth, loop=None):
        rng = self.rng
        for _ in range(rng.randint(1, 4)):
            roll = rng.random()
            if roll < 0.22 and depth:
                self.branch(depth - 1, loop)
            elif roll < 0.32 and depth:
                self.loop(depth - 1)
            elif roll < 0.38 and loop:
                self.leave(loop, self.compare())
            elif roll < 0.46:
                self.store(rng.randrange(WORDS), rng.choice(POOLS["32"]))
            elif roll < 0.54:
                self.assign(Register("VCC"), self.compare(), U64)
            elif roll < 0.6:
                self.assign(SCALAR, self.scalar())
            else:
                self.vector_write(self.expression(U32, 1))

    def scalar(self):
        if not self.crosses_lanes:
            return self.emit(ops.IADD, SCALAR, 3)
        if self.rng.random() < 0.5:
            return self.emit(ops.POPCOUNT, self.emit(ops.LOW32, self.compare()))
        return self.emit(ops.READ_LANE, self.leaf(U32), self.emit(ops.FIRST_LANE, EXEC))

    def generate(self):
        launched = self.emit(ops.INE, self.emit(ops.SYSTEM_VALUE, name="launched"), 0)
        self.assign(EXEC, self.emit(ops.BALLOT[U64], launched), U64)
        self.assign(SCALAR, self.emit(ops.USER_DATA, register=4))
        self.assign(Register("VCC"), 0, U64)
        for word, register in enumerate(POOLS["32"]):
            loaded = self.emit(ops.LOAD_BUFFER, self.buffer(), self.own_offset(word))
            self.vector_write(loaded, register)
        self.body(3)
        self.body(2)
        for word, register in enumerate(POOLS["32"]):
            self.store(word, register)
        self.builder.terminate(ops.RETURN)
        header = Header("gcn", "compute", "ps4", (THREADS // 2, 1, 1), whole_wave=True)
        words = *BufferSharp(ADDRESS, records=4 * THREADS * WORDS).words, random_word(self.rng)
        state = State(groups=(2, 1, 1), user_data=words, memory=self.memory())
        return self.builder.finish(header).program, state


def random_translation(isa, seed, host=None):
    program, state = {"maxwell": MaxwellGenerator, "gcn": GcnGenerator}[isa](seed).generate()
    shader = Shader(f"random {seed}", isa, state=state, snapshots=(Snapshot("lift", program),))
    return Translation(shader, host, verify=True)
