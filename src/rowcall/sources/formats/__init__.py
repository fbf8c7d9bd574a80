"""What the binary formats say about their own data, beyond what the engines read."""
