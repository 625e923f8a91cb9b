"""A finished study in memory: its cases, their alignment, their arrays and their modes."""
