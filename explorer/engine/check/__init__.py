"""Runs the steps on the same inputs, and names the pass that changes the result."""
