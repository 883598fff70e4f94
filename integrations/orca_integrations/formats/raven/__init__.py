"""Raven's selection tables."""
