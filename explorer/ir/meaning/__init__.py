"""NumPy meanings of the opcodes that operators alone cannot express."""
