"""The rings through which geometry and tessellation shaders pass their data."""
