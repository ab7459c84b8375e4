"""The `tse` command, which wires the three programs together."""
