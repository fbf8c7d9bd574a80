"""What the modules of PyDeequ's interface share."""
