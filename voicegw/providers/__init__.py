"""Remote and local models."""
