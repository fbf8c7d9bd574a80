"""Snowflake: its URLs."""

from rowcall.sources.vendors import Vendor

VENDORS = [Vendor("snowflake", client=f"{__name__}.database:Snowflake", copy_limit=10_000_000)]
