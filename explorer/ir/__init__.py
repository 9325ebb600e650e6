"""The typed SSA form that every front end lifts to. Nothing here imports the rest of explorer."""
