"""Graphs of a shader: their model, layout, drawing and export."""
