"""A finished study in the scene: its cases, its statistics and its variation."""
