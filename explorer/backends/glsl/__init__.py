"""The GLSL writer."""
