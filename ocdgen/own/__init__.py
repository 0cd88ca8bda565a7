"""What users bring: the config tables for their classes and rooms, and the mesh files that those name."""
