"""Turning files into samples: with libsndfile where it is right, and otherwise with FFmpeg."""
