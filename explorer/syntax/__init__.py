"""Highlighting of the IR and of guest assembly, and the colours that every view shares."""
