"""Two lineitem files compared by key in one hand-written DuckDB join."""

import sys

import duckdb

a, b = sys.argv[1:]
changed = ", ".join(
    f"count_if(a.{c} is distinct from b.{c})" for c, *_ in duckdb.sql(f"describe from '{a}'").fetchall()
)
print(
    duckdb.sql(
        f"select {changed} from '{a}' a full join '{b}' b on a.l_orderkey = b.l_orderkey and a.l_linenumber = b.l_linenumber"
    ).fetchall()
)
