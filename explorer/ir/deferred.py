"""Names a module's functions without importing it until one of them is called."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


class Deferred:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function: Callable[..., Any] | None = None

        def call(*args: object, **named: object) -> Any:
            nonlocal function
            if function is None:
                function = getattr(import_module(self._module), name)
            return function(*args, **named)

        return call
