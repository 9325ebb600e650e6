"""Says each opcode in terms that GLSL and SPIR-V share, through a `Builder` for either."""
