"""Lifting, a file for each family of instructions."""
