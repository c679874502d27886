"""Rewrites a sentence wholly in Malayalam script. An English reply never loads this."""
