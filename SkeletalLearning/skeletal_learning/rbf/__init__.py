"""RBF-network surfaces: a shape as a small smooth function. Nothing here imports torch."""
