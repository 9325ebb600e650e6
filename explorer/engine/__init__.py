"""What the window and the command line both ask: translate, compare, trace and check."""
