"""The front end for AMD GCN gfx7 (Sea Islands), the PS4's instruction set."""
