"""Skeletal points: unordered medial spheres with spokes, for shapes of any topology."""
