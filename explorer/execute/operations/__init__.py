"""The opcodes that need the machine, a file for each family."""
