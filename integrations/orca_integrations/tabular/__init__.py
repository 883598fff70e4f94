"""Reading and writing delimited text, whatever its columns mean."""
