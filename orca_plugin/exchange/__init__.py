"""Loading events from anywhere, and handing them to other programs."""
