"""What text means: the layout of a text file, and the types of its values."""
