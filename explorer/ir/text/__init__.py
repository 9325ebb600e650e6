"""The text form of a program; docs/ir.md describes it."""

FORMAT_VERSION = 1
