"""MySQL and MariaDB in a dbt profile."""

from rowcall.sources.dbt_adapter import Adapter

ADAPTERS = {
    name: Adapter(
        name, host="server host", path=("schema database",), same="unix_socket charset", refused={"collation": ""}
    )
    for name in ("mysql", "mariadb")
}
