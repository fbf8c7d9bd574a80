"""DuckDB in a dbt profile."""

from rowcall.sources.dbt_adapter import Adapter

_HARMLESS = "memory_limit|max_memory|threads|(max_)?temp_directory(_size)?|preserve_insertion_order|enable_.*|s3_.*"

ADAPTERS = {
    "duckdb": Adapter(
        "duckdb", file=lambda get: get("path"), harmless_settings=_HARMLESS, name_parts=3, text_type="text"
    )
}
