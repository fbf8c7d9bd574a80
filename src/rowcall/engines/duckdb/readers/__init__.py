"""A module for each kind of source, with a function `read`. That of a file format has the format's name."""
