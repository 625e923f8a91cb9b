"""S-reps as a study's representation. The rest of a study knows them only through the seam."""
