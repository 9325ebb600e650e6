"""The graph view, and the panel that feeds it."""
