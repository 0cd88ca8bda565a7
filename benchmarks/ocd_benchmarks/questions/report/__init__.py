"""The report of a question task."""
