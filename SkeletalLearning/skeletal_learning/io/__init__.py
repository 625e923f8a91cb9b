"""File formats, and the rules for reading and replacing files."""
