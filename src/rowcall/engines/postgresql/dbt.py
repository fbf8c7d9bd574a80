"""PostgreSQL in a dbt profile."""

import re

from rowcall.sources.dbt_adapter import Adapter, Lookup


def _session_options(get: Lookup) -> dict[str, str]:
    escaped = {key: re.sub(r"([ \\])", r"\\\1", str(get(key))) for key in ("role", "search_path") if get(key)}
    return {"options": " ".join(f"-c {key}={value}" for key, value in escaped.items())}


ADAPTERS = {
    "postgres": Adapter(
        "postgresql",
        path=("dbname database",),
        same="sslmode sslcert sslkey sslrootcert connect_timeout",
        further=_session_options,
        fold=str.lower,
        text_type="text",
    )
}
