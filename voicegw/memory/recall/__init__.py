"""Finds old turns that bear on a message, with no model call."""
