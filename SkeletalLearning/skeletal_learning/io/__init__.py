"""Files and VTK objects, in and out."""
