"""Annotations, and the file formats of the programs that show them."""
