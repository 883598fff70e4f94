"""Labelled audio as spectrograms in memory, and how to draw from it."""
