"""Files to shaders."""
