"""Building blocks that know nothing of shaders."""
