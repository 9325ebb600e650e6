"""Runs emitted shaders on a real driver, in a child process."""
