"""From SSA in any flow graph to variables in nested ifs, loops and switches."""
