"""Whether a copy equals its source. `compare.compare_tables` is the way in."""
