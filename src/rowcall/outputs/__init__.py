"""What people and other programs receive. Every output is made from a result document."""
