"""Trino in a dbt profile."""

from rowcall.sources.dbt_adapter import Adapter

ADAPTERS = {
    "trino": Adapter(
        "trino",
        path=("database catalog", "schema"),
        same="http_scheme session_properties http_headers roles",
        renamed={
            "access_token": "jwt_token",
            "verify": "cert",
            "cert": "client_certificate",
            "key": "client_private_key",
        },
        refused={"method": "none|ldap|jwt|certificate", "impersonation_user": ""},
        name_parts=3,
        fold=str.lower,
        text_type="varchar",
    )
}
