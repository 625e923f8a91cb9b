"""Slicer's own libraries, wired together as the application wires them."""
