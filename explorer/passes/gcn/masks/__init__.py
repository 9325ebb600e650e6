"""From lane masks and wave-wide branches to booleans and the control flow of one thread."""
