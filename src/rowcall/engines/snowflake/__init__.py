"""Snowflake: its URLs."""

from rowcall.sources.vendors import Vendor

VENDORS = [Vendor("snowflake", client=f"{__name__}.database:Snowflake", runs_one_statement=True, copy_limit=10_000_000)]
