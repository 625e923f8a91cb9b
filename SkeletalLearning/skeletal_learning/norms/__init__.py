"""Norms from a study's controls, and new people against them."""
