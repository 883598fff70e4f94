"""Running the engine over many recordings, into a result folder."""
