"""The opcode table, a file for each family. Use it as `from explorer.ir import opcodes as ops`."""

from explorer.ir.opcodes.floating import *
from explorer.ir.opcodes.flow import *
from explorer.ir.opcodes.gcn import *
from explorer.ir.opcodes.images import *
from explorer.ir.opcodes.integer import *
from explorer.ir.opcodes.lanes import *
from explorer.ir.opcodes.memory import *
from explorer.ir.opcodes.stage import *
from explorer.ir.opcodes.structured import *
