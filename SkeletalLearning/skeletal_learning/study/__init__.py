"""Whole studies: from cases to shapes that correspond, and the folder that holds them."""
