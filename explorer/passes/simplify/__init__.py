"""Constant propagation and simplification: a driver, and rules by opcode."""
