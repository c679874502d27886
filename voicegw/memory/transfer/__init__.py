"""Moves a history in and out as a file."""
