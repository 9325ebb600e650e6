"""Passes that only GCN shaders need."""
