"""The files of a study's folder."""
