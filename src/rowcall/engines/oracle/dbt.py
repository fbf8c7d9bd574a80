"""Oracle in a dbt profile."""

from rowcall.sources.dbt_adapter import Adapter

ADAPTERS = {
    "oracle": Adapter(
        "oracle+oracledb",
        same="protocol",
        renamed={"service_name": "service database"},
        refused={"tns_name": "", "connection_string": ""},
        fold=str.upper,
    )
}
