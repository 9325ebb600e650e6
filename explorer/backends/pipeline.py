"""The passes that prepare a program for a host, in order."""

from explorer.passes.base import Pass

LOWERING: tuple[Pass, ...] = ()
STRUCTURING: tuple[Pass, ...] = ()
