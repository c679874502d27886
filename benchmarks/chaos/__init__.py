"""Real `voicegw serve` processes under kills, faults and load. See `python -m benchmarks.chaos --help`."""
