"""Names a module's functions without importing it until one of them is called."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


class DeferredFunction:
    def __init__(self, module: str, name: str) -> None:
        self.module, self._name = module, name
        self._function: Callable[..., Any] | None = None

    def load(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(import_module(self.module), self._name)
        self._function = function
        return function

    def __call__(self, *args: object, **named: object) -> Any:
        return (self._function or self.load())(*args, **named)


class Deferred:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> DeferredFunction:
        return DeferredFunction(self._module, name)
