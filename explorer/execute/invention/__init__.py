"""Makes up plausible inputs for a shader that comes without a state."""
