"""Data sets, training, protocols, metrics, and the papers' experiments."""
