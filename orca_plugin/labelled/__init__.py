"""Audio whose content is known, for training and evaluation."""
