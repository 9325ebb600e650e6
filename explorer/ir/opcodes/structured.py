"""Markers of structured control flow."""
