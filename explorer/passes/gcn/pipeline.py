"""The GCN passes, in order."""

from explorer.passes.base import Pass

GCN_PASSES: tuple[Pass, ...] = ()
