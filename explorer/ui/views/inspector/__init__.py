"""The inspector, and a page for each kind of thing that can be selected."""
