"""Audacity's label tracks, and its scripting pipe."""
