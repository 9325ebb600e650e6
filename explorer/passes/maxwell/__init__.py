"""Passes that only Maxwell shaders need."""
