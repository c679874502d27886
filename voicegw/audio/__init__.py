"""Decodes, joins and encodes audio, with no system ffmpeg."""
