"""A module for each kind of source. Its `read` gives a table."""
