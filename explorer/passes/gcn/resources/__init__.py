"""From descriptors held in registers to rows of the descriptor table."""
