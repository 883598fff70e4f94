"""Detecting in audio that is still arriving."""
