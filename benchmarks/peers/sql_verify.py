"""The 19 lineitem checks as one hand-written DuckDB query: what a user without any tool would write."""

import sys

import duckdb

row = duckdb.sql(f"""select count(*) > 0, count(l_orderkey) = count(*), count(l_partkey) = count(*), count(l_suppkey) = count(*),
  count(l_shipdate) = count(*), count(l_comment) = count(*), count(distinct (l_orderkey, l_linenumber)) = count(*),
  bool_and(l_quantity between 1 and 50), bool_and(l_discount between 0 and 0.1), bool_and(l_extendedprice >= 0),
  bool_and(l_returnflag in ('A', 'N', 'R')), bool_and(l_linestatus in ('F', 'O')), bool_and(regexp_matches(l_shipmode, '^[A-Z ]+$')),
  max(length(l_comment)) <= 44, avg(l_quantity) between 25 and 26, stddev_pop(l_extendedprice) > 0, bool_and(l_shipdate <= l_receiptdate),
  count(distinct l_suppkey) >= 1000, median(l_extendedprice) between 30000 and 40000 from '{sys.argv[1]}'""").fetchall()[
    0
]
print(row.count(False))
