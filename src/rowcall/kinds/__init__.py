"""Rules and metrics, a module for each family. Importing one lists its kinds. `core` holds what they share."""

from rowcall.kinds import (  # noqa: F401
    combined,
    copies,
    dbt,
    distribution,
    drift,
    keys,
    nulls,
    numbers,
    ranges,
    schema,
    sql,
    table,
    text,
    time,
)
