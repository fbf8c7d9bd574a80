"""A module for each format of report, whose `render` gives the text of the file."""
