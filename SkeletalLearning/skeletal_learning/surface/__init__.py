"""From a file, a vtkPolyData or an image to one clean, posed surface, with its findings."""
