"""PAMGuard's CSV files, binary files and databases."""
