"""Which recording an event lies in, and when."""
