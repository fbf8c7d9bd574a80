"""ClickHouse: its URLs."""

from rowcall.sources.vendors import Vendor

VENDORS = [Vendor("clickhouse", client=f"{__name__}.database:ClickHouse", port=8123)]
