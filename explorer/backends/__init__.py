"""From optimised SSA to host shaders: lowering, structuring, GLSL and SPIR-V."""
