"""Control flow, and opcodes that only move values."""

from explorer.ir.op import NUMBER, TEXT, Effect, Op, T, family
from explorer.ir.opcodes.meanings import integers
from explorer.ir.types import ANY, BOOL, F32, F32X4, SCALARS, U32, VOID, Type

JUMP = Op("jump", VOID, (), "Go to the target.", effect=Effect.ENDS)
BRANCH = Op(
    "branch", VOID, (BOOL,), "Go to the first target if true, else the second.", effect=Effect.ENDS
)
SWITCH = Op(
    "switch",
    VOID,
    (U32,),
    "Go to the target of the constant that equals the selector; the first target is the default.",
    rest=U32,
    effect=Effect.ENDS,
)
RETURN = Op("return", VOID, (), "End the invocation.", effect=Effect.ENDS)
UNREACHABLE = Op("unreachable", VOID, (), "No lane may get here.", effect=Effect.ENDS)

_VALUES = (*SCALARS, F32X4)
PHI = family("phi", _VALUES, T, (), "The operand of the block that the lane came from.", rest=T)
COPY = family("copy", _VALUES, T, (T,), "The operand.", lambda a: a, plain=True)
SELECT = family(
    "select",
    SCALARS,
    T,
    (BOOL, T, T),
    "The second operand if true, else the third.",
    integers.select,
)
EXTRACT = family(
    "extract",
    (F32, U32),
    T,
    (F32X4,),
    "One component of a vector.",
    lambda vector, component: vector[component],
    attrs={"component": NUMBER},
)

PLACEHOLDER = Op(
    "placeholder",
    VOID,
    (),
    "A guest instruction that was not lifted.",
    attrs={"text": TEXT},
    effect=Effect.WRITES,
)
OPAQUE = family(
    "opaque",
    [each for each in Type if each is not ANY],
    T,
    (),
    "An operation of an imported program whose meaning is not modelled.",
    attrs={"name": TEXT},
    rest=ANY,
    effect=Effect.WRITES,
)
