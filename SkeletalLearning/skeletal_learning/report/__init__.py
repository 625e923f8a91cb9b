"""Pages, figures and sentences."""
