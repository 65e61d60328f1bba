"""The tables and page of `aqua camera`."""
