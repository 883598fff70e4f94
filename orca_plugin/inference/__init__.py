"""From samples to scores, events and call types."""
