"""Snowflake in a dbt profile."""

from rowcall.sources.dbt_adapter import Adapter

ADAPTERS = {
    "snowflake": Adapter(
        "snowflake",
        host="host account",
        path=("database", "schema"),
        same="account warehouse role authenticator token private_key protocol proxy_host proxy_port",
        renamed={"private_key_file": "private_key_path", "private_key_file_pwd": "private_key_passphrase"},
        refused={"oauth_client_id": ""},
        name_parts=3,
        fold=str.upper,
        text_type="text",
    )
}
