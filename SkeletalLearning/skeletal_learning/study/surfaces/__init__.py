"""All that a study knows of surfaces: one mean mesh, carried onto each case."""
