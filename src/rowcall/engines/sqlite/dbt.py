"""SQLite in a dbt profile."""

from rowcall.sources.dbt_adapter import Adapter

ADAPTERS = {"sqlite": Adapter("sqlite", file=lambda get: (get("schemas_and_paths") or {}).get("main"))}
