"""Looking over a result folder: the report, decisions, summary tables and clips."""
