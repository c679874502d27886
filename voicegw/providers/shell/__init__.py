"""Commands that an operator names in the config."""
