"""Rules and metrics, a module for each family. `core` holds what they have in common."""

from rowcall.kinds import combined, distribution, keys, nulls, numbers, ranges, sql, table, text, time

__all__ = ["combined", "distribution", "keys", "nulls", "numbers", "ranges", "sql", "table", "text", "time"]
