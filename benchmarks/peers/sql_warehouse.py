"""The lineitem suite as one hand-written query, on Trino or Spark's Thrift server. Trino's median is approximate."""

import sys
from urllib.parse import urlsplit

url = urlsplit(sys.argv[1])
assert url.hostname and url.port, "expected SCHEME://USER@HOST:PORT/DATABASE#TABLE"
login = {"host": url.hostname, "port": url.port, "user": url.username}
COMMON = """count(*), count(l_orderkey), count(l_partkey), count(l_suppkey), count(l_shipdate), count(l_comment),
    count(DISTINCT (l_orderkey, l_linenumber)), count_if(l_quantity NOT BETWEEN 1 AND 50),
    count_if(l_discount NOT BETWEEN 0 AND 0.1), count_if(l_extendedprice < 0),
    count_if(l_returnflag NOT IN ('A', 'N', 'R')), count_if(l_linestatus NOT IN ('F', 'O')),
    count_if(NOT regexp_like(l_shipmode, '^[A-Z ]+$')), count_if(length(l_comment) > 44), avg(l_quantity),
    stddev_samp(CAST(l_extendedprice AS DOUBLE)), count_if(l_shipdate > l_receiptdate), count(DISTINCT l_suppkey)"""

if url.scheme == "trino":
    from trino.dbapi import connect

    cursor, median = connect(**login).cursor(), "approx_percentile(CAST(l_extendedprice AS DOUBLE), 0.5)"
else:
    from impala.dbapi import connect

    cursor, median = connect(auth_mechanism="PLAIN", password=url.password, **login).cursor(), "median(l_extendedprice)"
cursor.execute(f"SELECT {COMMON}, {median} FROM {url.fragment}")
print(cursor.fetchall())
