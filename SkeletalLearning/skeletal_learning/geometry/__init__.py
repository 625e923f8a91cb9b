"""Geometry on plain arrays.

Nothing here imports torch, and only `polydata`, `distance` and `contour` import vtk.
"""
