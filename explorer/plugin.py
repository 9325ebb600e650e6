"""Everything that a plugin imports. docs/plugins.md is the guide."""

from explorer.engine.registry import Registry
from explorer.engine.translation import Step
from explorer.guest.shader import Shader
from explorer.ir import opcodes as ops
from explorer.ir.editor import Editor
from explorer.ir.operands import Const, Value
from explorer.ir.program import Inst, Program
from explorer.ir.text.printer import format_inst
from explorer.ir.types import BOOL, F16, F32, F64, S32, S64, U32, U64
from explorer.loaders.base import Entry, Loader, single
from explorer.loaders.binary import Malformed
from explorer.loaders.source import Source
from explorer.passes.base import Context

__all__ = [
    "BOOL", "F16", "F32", "F64", "S32", "S64", "U32", "U64", "Const", "Context", "Editor", "Entry",
    "Inst", "Loader", "Malformed", "Program", "Registry", "Shader", "Source", "Step", "Value",
    "format_inst", "ops", "single",
]  # fmt: skip
