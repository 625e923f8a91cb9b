"""S-reps: the representation, its fitting and its quality."""
