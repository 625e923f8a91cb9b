"""Geometry on plain arrays. Nothing here imports torch, and only `polydata` and `distance` import vtk."""
