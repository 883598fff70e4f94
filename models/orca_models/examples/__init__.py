"""Batches of training examples, with a module for each kind of network."""
