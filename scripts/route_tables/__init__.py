"""Builds the tables in voicegw/route/tables."""
