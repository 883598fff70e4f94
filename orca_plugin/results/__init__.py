"""The result folder: its records, its decisions and its tables."""
