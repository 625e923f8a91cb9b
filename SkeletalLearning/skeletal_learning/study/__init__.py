"""Whole studies: many shapes to corresponding s-reps, tables and a report."""
