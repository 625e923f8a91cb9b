"""Taking landmarks or regions from one shape of a study to all the others."""
