"""What `monitor` measures in each period of a table, and how it tells a fault from an ordinary day."""
