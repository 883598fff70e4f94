"""The calls of a result folder by their shapes: searching, grouping and measuring."""
