"""Maxwell instructions to IR, a file for each family."""
