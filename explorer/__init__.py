"""Shader Explorer as a library: `load`, `translate` and `descriptors`. See docs/api.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from explorer.version import __version__

if TYPE_CHECKING:
    from explorer.api import InputError, Shader, Step, Translation, descriptors, load, translate

__all__ = [
    "InputError",
    "Shader",
    "Step",
    "Translation",
    "__version__",
    "descriptors",
    "load",
    "translate",
]


def __getattr__(name: str) -> object:
    """The API is imported on first use, because every module of the package passes through here."""
    if name not in __all__:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    return getattr(import_module("explorer.api"), name)
