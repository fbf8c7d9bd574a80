"""ClickHouse in a dbt profile."""

from rowcall.sources.dbt_adapter import Adapter

ADAPTERS = {
    "clickhouse": Adapter(
        "clickhouse",
        default_host="localhost",
        path=("schema",),
        same="secure verify client_cert client_cert_key",
        refused={"driver": "http", "port": "(?!9000$|9440$).*", "custom_settings": ""},
    )
}
