"""DuckDB's database files: their URLs. The embedded engine is in `engines/duckdb`."""

from rowcall.sources.vendors import Vendor

VENDORS = [Vendor("duckdb", client=f"{__name__}.database:DuckDBFile", runs_one_statement=True, is_file=True)]
