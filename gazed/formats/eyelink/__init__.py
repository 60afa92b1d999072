"""SR Research's EDF and ASC files."""
