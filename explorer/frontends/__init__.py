"""Guest machine code to listings and lifted IR, one package for each instruction set."""
