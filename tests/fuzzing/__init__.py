"""Damaged input of every kind. The tests draw it with Hypothesis; `-m` searches with atheris."""
