"""Translates many shaders in worker processes, and sums up the results."""
