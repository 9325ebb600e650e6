"""Runs shaders: the interpreter, and emitted code on a real driver."""
