"""Thickness at every vertex of any closed shape."""
