"""Measures how well a long conversation is remembered, with any models."""
