"""What a kind is, and how a check of one is judged."""
