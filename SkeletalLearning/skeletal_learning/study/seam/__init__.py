"""What a study asks of any representation of shape, and what all representations share."""
