"""Naming calls: by a call-type model, or after the examples of a catalogue."""
