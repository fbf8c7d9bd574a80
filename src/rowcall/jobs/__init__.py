"""What the commands and the Python interface do."""
