"""The lineitem suite as one hand-written query, on MariaDB or ClickHouse. It goes by the server's own collation."""

import sys
from urllib.parse import urlsplit

url = urlsplit(sys.argv[1])
assert url.hostname and url.port, "expected SCHEME://USER:PASSWORD@HOST:PORT/DATABASE#TABLE"
login = {"host": url.hostname, "port": url.port, "database": url.path[1:], "user": url.username}
COMMON = """count(*), count(l_orderkey), count(l_partkey), count(l_suppkey), count(l_shipdate), count(l_comment),
    count(DISTINCT l_orderkey, l_linenumber), sum(l_quantity NOT BETWEEN 1 AND 50), sum(l_discount NOT BETWEEN 0 AND 0.1),
    sum(l_extendedprice < 0), sum(l_returnflag NOT IN ('A', 'N', 'R')), sum(l_linestatus NOT IN ('F', 'O')),
    sum(NOT (l_shipmode REGEXP '^[A-Z ]+$')), sum(char_length(l_comment) > 44), avg(l_quantity),
    stddev_samp(CAST(l_extendedprice AS DOUBLE)), sum(l_shipdate > l_receiptdate), count(DISTINCT l_suppkey)"""

if url.scheme == "clickhouse":
    import clickhouse_connect

    client = clickhouse_connect.get_client(password=url.password, autogenerate_session_id=False, **login)
    print(client.query(f"SELECT {COMMON}, medianExact(l_extendedprice) FROM {url.fragment}").result_rows)
else:
    import pymysql

    cursor = pymysql.connect(password=url.password, **login).cursor()
    cursor.execute(f"SELECT {COMMON} FROM {url.fragment}")
    print(found := cursor.fetchone())
    # Its median() is a window function, which takes many times as long as this second query.
    cursor.execute(f"SELECT l_extendedprice FROM {url.fragment} ORDER BY 1 LIMIT 2 OFFSET {(found[0] - 1) // 2}")
    print(cursor.fetchall())
