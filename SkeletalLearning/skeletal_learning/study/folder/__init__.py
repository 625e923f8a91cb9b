"""A study on disk: its record, its stored fits and its tables."""
