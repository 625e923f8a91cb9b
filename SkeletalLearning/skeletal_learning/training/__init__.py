"""Generated shapes, losses and the training loop."""
