"""Finds plugins and lets them register."""

from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from explorer.engine.registry import Registry
from explorer.ir.diagnostics import InputError


def load_plugins(paths: Sequence[Path] = ()) -> Registry:
    registry = Registry()
    for path in paths:
        module = ModuleType(path.stem)
        try:
            exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
            module.register(registry)
        except Exception as error:
            raise InputError(f"{path}: {error}") from error
    return registry
