"""What to draw: homes, viewpoints, checks and the search, written once for every backend."""
