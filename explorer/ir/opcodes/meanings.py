"""Stand-ins for the NumPy meanings, so that translating a shader does not import NumPy."""

from typing import TYPE_CHECKING

from explorer.ir.deferred import Deferred

if TYPE_CHECKING:
    from explorer.ir.meaning import conversions, floats, integers
else:
    conversions = Deferred("explorer.ir.meaning.conversions")
    floats = Deferred("explorer.ir.meaning.floats")
    integers = Deferred("explorer.ir.meaning.integers")

__all__ = ["conversions", "floats", "integers"]
