"""The file formats of annotations."""
