"""Making new sound from recorded and synthetic foregrounds and backgrounds."""
