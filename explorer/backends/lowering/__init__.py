"""Passes that replace what a host lacks."""
