"""Making grid point i the same place in every case of a study."""
