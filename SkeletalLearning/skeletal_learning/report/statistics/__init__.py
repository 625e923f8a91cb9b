"""The files of a study's statistics: tables, meshes, figures and a report."""
