"""Measuring a detector, ours or any other, against labelled audio."""
