"""The pages, the table and the maps of an assessment."""
