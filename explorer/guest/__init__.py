"""Plain values that describe a guest shader and the machine around it."""
