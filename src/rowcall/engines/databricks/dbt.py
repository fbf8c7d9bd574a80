"""Databricks in a dbt profile."""

from rowcall.sources.dbt_adapter import Adapter

ADAPTERS = {
    "databricks": Adapter(
        "databricks",
        password="token",
        same="http_path schema client_id client_secret",
        renamed={"catalog": "catalog database"},
        refused={"session_properties": ""},
        name_parts=3,
        text_type="string",
    )
}
