"""Where live audio comes from: a WAV stream, a sound card or a web address."""
