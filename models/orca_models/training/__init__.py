"""Planning a training run, and carrying it out."""
