"""Dialogs. None blocks the window: each calls back with what was entered."""
