"""The schema, a file for each area. Times are seconds since the epoch."""
