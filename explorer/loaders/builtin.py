"""The built-in loaders."""

from explorer.loaders.base import Loader

BUILTIN_LOADERS: tuple[Loader, ...] = ()
