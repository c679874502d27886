"""`voicegw init`: asks, checks and writes a first config."""
