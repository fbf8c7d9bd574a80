"""The lineitem suite on Trino and on Spark's Thrift server, each beside one hand-written query on the same server.

`python -m benchmarks.warehouses [trino | thrift] [SCALE]` runs one of them.
"""

import sys
from contextlib import contextmanager

from benchmarks import data
from benchmarks.harness import HEADER
from benchmarks.mariadb_clickhouse import race_on_server

JIT = "-XX:TieredStopAtLevel=4"  # as in production


def trino(scale="0.1"):
    race_on_server("Trino", scale, "benchmarks.warehouses", "sql_warehouse.py")


def thrift(scale="0.1"):
    race_on_server("Thrift", scale, "benchmarks.warehouses", "sql_warehouse.py")


@contextmanager
def _loaded_trino(scale):
    """An Iceberg table, so that the server reads Parquet files."""
    from tests.servers.trino import trino

    with trino(JIT) as server:
        server.run("CREATE SCHEMA iceberg.b", f'CREATE TABLE iceberg.b.lineitem AS TABLE tpch."sf{scale}".lineitem')
        yield f"{server.url}#iceberg.b.lineitem"


@contextmanager
def _loaded_thrift(scale):
    from tests.servers.databases import thrift

    with thrift(cores=2, memory="4g", jit=JIT) as server:
        server.run(f"CREATE TABLE lineitem USING parquet LOCATION '{data.lineitem(scale=scale)}'", "SELECT 1")
        yield f"{server.url}#lineitem"


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        with {"Trino": _loaded_trino, "Thrift": _loaded_thrift}[sys.argv[2]](sys.argv[3]) as address:
            print(address, flush=True)
            sys.stdin.read()
    else:
        print(HEADER)
        {"trino": trino, "thrift": thrift}[sys.argv[1]](*sys.argv[2:3])
