"""The statements and expressions that each host language provides."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from explorer.backends.emitted import Adjustments, Line
from explorer.backends.host.values import Expr, Kind, Picture, Place, Texel, Variable
from explorer.ir.operands import Operand, Value
from explorer.ir.program import Header, Inst
from explorer.ir.types import Type

Body: TypeAlias = Callable[..., Expr | None]


class Builder(ABC):
    """Primitives are named in each writer's table. They are the host's own operations, and promise
    no more than it does: `host/arithmetic.py` builds the IR's exact meanings out of them.
    """

    is_vulkan: bool
    """Vulkan has halves, demotion, quad operations and more atomics than core OpenGL."""

    def __init__(
        self, header: Header, uses: Mapping[Operand, int], adjustments: Adjustments
    ) -> None:
        self._header, self._uses = header, uses
        self.adjustments = adjustments
        self.source: Value | None = None
        """The instruction that is being translated."""
        self._constants: dict[tuple[Type, int], Expr] = {}
        self._functions: dict[tuple[object, ...], int] = {}
        self._names: Counter[tuple[object, ...]] = Counter()
        self._locals = 0

    def constant(self, type: Type, bits: int) -> Expr:
        known = self._constants.get((type, bits))
        if known is None:
            known = self._constants[type, bits] = Expr(self, type, self._literal(type, bits), bits)
        return known

    def number(self, type: Type, number: float) -> Expr:
        return self.constant(type, type.encode(float(number) if type.is_float else int(number)))

    def local(self, name: str, type: Kind) -> Place:
        """A new variable of the current function, which starts as zero."""
        self._locals += 1
        return Variable(f"{name}{self._locals}", "function", type).at()

    def call(self, name: str, body: Body, variant: Hashable = None, /, **arguments: Expr) -> Expr:
        """Call a helper, defined on first use. `variant` tells bodies of one name apart."""
        parameters = {key: each.type for key, each in arguments.items()}
        key = (name, variant, *parameters.items())
        if key not in self._functions:
            source, self.source = self.source, None
            self._names[name, *parameters.values()] += 1
            repeat = self._names[name, *parameters.values()]
            unique = name if repeat == 1 else f"{name}_{repeat}"
            self._functions[key] = self._define(unique, parameters, body)
            self.source = source
        return self._call(self._functions[key], tuple(arguments.values()))

    def among(
        self,
        name: str,
        variant: Hashable,
        selector: Expr,
        choices: Sequence[int],
        access: Body,
        /,
        **operands: Expr,
    ) -> Expr | None:
        """`access(choice, **operands)` for the choice that the selector makes; zero for any other.

        Few hosts let lanes index resources or attributes freely, so this switches over constants.
        """
        if selector.bits is not None and selector.bits in choices:
            return access(selector.bits, **operands)

        def body(selector: Expr, *parameters: Expr) -> Expr | None:
            result = None
            self.begin_switch(selector, [*((choice,) for choice in choices), ()])
            for choice in choices:
                self.begin_case()
                if found := access(choice, **dict(zip(operands, parameters, strict=True))):
                    result = result or self.local("result", found.type)
                    self.store(result, found.cast(result.type))
                self.leave("break")
            self.begin_case()
            self.leave("break")
            self.end()
            return self.load(result) if result else None

        return self.call(name, body, (variant, tuple(choices)), which=selector, **operands)

    @contextmanager
    def when(self, condition: Expr) -> Iterator[None]:
        self.begin_if(condition, has_else=False)
        yield
        self.end()

    @contextmanager
    def loop(self) -> Iterator[None]:
        self.begin_loop()
        yield
        self.end()

    def fence(self, scope: str) -> None:
        if not self.adjustments.omit_fences:
            self.perform(f"{scope}_fence")

    def break_if(self, condition: Expr) -> None:
        with self.when(condition):
            self.leave("break")

    # Expressions

    @abstractmethod
    def _literal(self, type: Type, bits: int) -> int: ...

    @abstractmethod
    def apply(self, primitive: str, type: Kind, *operands: Expr) -> Expr: ...

    @abstractmethod
    def bitcast(self, value: Expr, type: Kind) -> Expr: ...

    @abstractmethod
    def convert(self, value: Expr, type: Kind) -> Expr: ...

    @abstractmethod
    def compose(self, *components: Expr) -> Expr: ...

    @abstractmethod
    def extract(self, vector: Expr, component: int) -> Expr: ...

    @abstractmethod
    def hold(self, value: Expr, name: str) -> Expr:
        """Until it is held, an expression may be computed as late as its use, and once a use."""

    @abstractmethod
    def define(self, inst: Inst, value: Expr) -> None: ...

    @abstractmethod
    def value(self, id: Value) -> Expr: ...

    # Memory

    @abstractmethod
    def load(self, place: Place) -> Expr: ...

    @abstractmethod
    def store(self, place: Place, value: Expr) -> None: ...

    @abstractmethod
    def interpolate(self, place: Place, at: str, *operands: Expr) -> Expr:
        """An input at the centroid, a sample or an offset."""

    @abstractmethod
    def atomic(self, operation: str, place: Place | Texel, *operands: Expr) -> Expr:
        """The operands of compare_exchange are the expected value and the new one."""

    @abstractmethod
    def picture(self, primitive: str, picture: Picture, type: Kind, **operands: Expr) -> Expr:
        """sample, gather, fetch, read, write, size, levels, samples or query_lod."""

    @abstractmethod
    def perform(self, primitive: str, *operands: Expr) -> None:
        """A primitive without a value."""

    # Control flow

    @abstractmethod
    def begin_if(self, condition: Expr, has_else: bool) -> None: ...

    @abstractmethod
    def begin_else(self) -> None: ...

    @abstractmethod
    def begin_loop(self) -> None: ...

    @abstractmethod
    def begin_switch(self, selector: Expr, cases: Sequence[Sequence[int]]) -> None:
        """The last case is the default. Each must be left by a jump."""

    @abstractmethod
    def begin_case(self) -> None: ...

    @abstractmethod
    def end(self) -> None: ...

    @abstractmethod
    def leave(self, how: str) -> None:
        """break, continue or return."""

    @abstractmethod
    def _define(self, name: str, parameters: Mapping[str, Kind], body: Body) -> int: ...

    @abstractmethod
    def _call(self, function: int, arguments: Sequence[Expr]) -> Expr: ...

    @abstractmethod
    def finish(self, bindings: Mapping[str, int]) -> tuple[bytes, Callable[[], list[Line]]]:
        """The file, and a way to list it."""
