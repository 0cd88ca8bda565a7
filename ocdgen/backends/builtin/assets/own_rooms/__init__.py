"""A room from an artist or a scan: where its floor, walls and flat surfaces are, and how it is closed and lit."""
