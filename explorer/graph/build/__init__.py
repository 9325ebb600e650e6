"""Turns programs and guest code into graphs."""
