"""The Maxwell passes, in order."""

from explorer.passes.base import Pass

MAXWELL_PASSES: tuple[Pass, ...] = ()
