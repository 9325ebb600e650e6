"""Recursion that keeps its stack on the heap, since shaders nest deeper than Python does."""

from collections.abc import Generator
from typing import TypeAlias, TypeVar

Result = TypeVar("Result")
Call: TypeAlias = Generator["Call[Result]", Result, Result]
"""Yields each call that it makes, and is sent that call's result."""


def trampoline(call: Call[Result]) -> Result:
    stack: list[Call[Result]] = []
    results: list[Result] = []
    while True:
        try:
            inner = call.send(results.pop()) if results else next(call)
        except StopIteration as finished:
            results.append(finished.value)
            if not stack:
                return results[0]
            call = stack.pop()
        else:
            stack.append(call)
            call = inner
