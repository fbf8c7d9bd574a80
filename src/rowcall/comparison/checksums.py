"""Narrows two large tables to the rows that may differ, in one scan of each and in fixed memory.

Rows fall into buckets by their key. A bucket with the same number of rows and the same sum of 64-bit row hashes on both
sides is equal, and only the other buckets are compared value by value.
"""

from collections.abc import Sequence

from rowcall.comparison.sides import Side, Store
from rowcall.plan import functions as fn
from rowcall.plan.dialect import Dialect
from rowcall.plan.expr import TRUE, Expr, Function
from rowcall.plan.types import BIGINT, BOOLEAN

BUCKETS = 2**14
NEIGHBOURS = 8  # integer keys that differ only in so many last bits share a bucket: a sorted file is then read in part


def _duckdb_hash(e: Expr, d: Dialect) -> str:
    """DuckDB's own hash is too weak in three ways.

    It gives the 128-bit -1 the hash of 0, so wide numbers go as text. Changes to the last byte of two 8-byte words
    cancel once in 256 times, so text also goes shifted by half a word. It ends on an XOR with the last column, which
    a sum could undo, so the result is hashed again.
    """
    parts = []
    for value in e.args:
        sql, of = d.sql(value), value.type
        if wide := of.bits > 64 or of.precision > 18:
            sql = f"CAST({sql} AS VARCHAR)"
        parts.append(sql)
        if wide or of.kind in ("text", "binary"):
            parts.append(f"CAST('....' AS {'BLOB' if of.kind == 'binary' else 'VARCHAR'}) || {sql}")
    return f"hash(hash({', '.join(parts)}))"


def _spark_hash(e: Expr, d: Dialect) -> str:
    """Spark's hash skips a null, so that a value could move to the next column unseen."""
    return f"xxhash64({', '.join(f'{sql}, isnull({sql})' for sql in map(d.sql, e.args))})"


row_hash = Function("row_hash", BIGINT, duckdb=_duckdb_hash, spark=_spark_hash)
_bucket = Function(
    "bucket", BIGINT, duckdb=f"(hash({{all}}) & {BUCKETS - 1})", spark=f"(xxhash64({{all}}) & {BUCKETS - 1})"
)
_shifted = Function("shifted", None, duckdb="({0} >> {1})", spark="shiftright({0}, {1})")
_among = Function("among", BOOLEAN, lambda e, d: f"({d.sql(e.args[0])} IN ({e.value}))")


def differing_buckets(sides: Sequence[Side], key: Sequence[int]) -> list[int]:
    """`key` is the positions of the columns that decide a row's bucket."""
    sums = []
    for side in sides:
        bucket = _bucket_of(side, key)
        outputs = {"b": bucket, "n": fn.count_if(TRUE), "h": fn.total(row_hash(*side.forms))}
        sums.append(side.select(outputs, by=[bucket]))
    joined = f"({sums[0]}) AS s FULL JOIN ({sums[1]}) AS t ON s.b = t.b"
    sql = f"SELECT coalesce(s.b, t.b) FROM {joined} WHERE s.n IS DISTINCT FROM t.n OR s.h IS DISTINCT FROM t.h"
    return sorted(int(bucket) for (bucket,) in sides[0].table.engine.fetch(sql))


def narrowed(side: Side, key: Sequence[int], buckets: Sequence[int], store: Store, null_keys: bool) -> Side:
    """The side's rows in those buckets."""
    if len(buckets) > BUCKETS // 2:
        return side
    inside = side._replace(
        where=side.where & _among(_bucket_of(side, key), value=", ".join(map(str, buckets or [BUCKETS])))
    )
    first = side.forms[key[0]]
    if first.type.kind == "integer" and not null_keys and store.engine.dialect.name == "duckdb":
        # Given the keys themselves, the Parquet reader skips the parts of a file that have none.
        keys = store.table(inside.select({"k": first}, by=[first]), {"k": first})
        inside = inside._replace(where=_among(first, value=f"SELECT k FROM {keys.sql}") & inside.where)
    return inside.kept(store)


def _bucket_of(side: Side, key: Sequence[int]) -> Expr:
    forms = [side.forms[i] for i in key]
    return _bucket(*(_shifted(f, NEIGHBOURS) if f.type.kind == "integer" and f.type.bits <= 64 else f for f in forms))
