"""The tables and page of `aqua shrimp`."""
