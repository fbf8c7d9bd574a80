"""SQL Server in a dbt profile."""

from rowcall.sources.dbt_adapter import Adapter, Lookup


def _encryption(get: Lookup) -> dict[str, str]:
    return {
        "Encrypt": "no" if str(get("encrypt")).lower() == "false" else "yes",
        "TrustServerCertificate": "yes" if str(get("trust_cert TrustServerCertificate")).lower() == "true" else "no",
    }


ADAPTERS = {
    "sqlserver": Adapter(
        "mssql+mssqlpython",
        host="server host",
        path=("database",),
        password="password PWD pass",
        further=_encryption,
        refused={"authentication": "(?i)sql", "windows_login": "(?i)false"},
    )
}
