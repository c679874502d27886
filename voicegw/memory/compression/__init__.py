"""Folds old turns into a running summary, behind the replies."""
