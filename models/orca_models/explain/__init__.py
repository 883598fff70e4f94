"""Showing why a network gave a sound its score."""
