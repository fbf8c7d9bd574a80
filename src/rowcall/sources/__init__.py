"""Where data lives, and what its files and text mean. Nothing here belongs to one engine."""
