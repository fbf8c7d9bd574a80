"""The lineitem suite on MariaDB and on ClickHouse, each beside one hand-written query on the same server.

`python -m benchmarks.mariadb_clickhouse [mariadb | clickhouse] [SCALE]` runs one of them.
"""

import os
import shutil
import sys
from contextlib import contextmanager

from benchmarks import data
from benchmarks.harness import HEADER, HERE, ROWCALL, race
from benchmarks.postgres import served


def mariadb(scale="0.2"):
    race_on_server("MariaDB", scale)


def clickhouse(scale="1"):
    race_on_server("ClickHouse", scale)


def race_on_server(name, scale, module="benchmarks.mariadb_clickhouse", query="sql_server.py"):
    with served(module, name, scale) as url:
        ours = [*ROWCALL, "check", HERE / "lineitem.yaml", "--data", url]
        by_hand = [sys.executable, HERE / "peers" / query, url]
        race(f"lineitem, {6 * float(scale):g} million rows, {name}", ours, {"one query": by_hand}, repeats=2)


@contextmanager
def _loaded_mariadb(path):
    import duckdb
    import pyarrow.parquet as pq

    from tests.servers import databases
    from tests.servers.process import scratch

    with (
        databases.mariadb("--innodb-buffer-pool-size=2G", "--innodb-log-file-size=256M") as server,
        scratch() as folder,
    ):
        duckdb.read_parquet(path).write_csv(f"{folder}/rows.csv", header=False, sep="|")
        usual = {"l_returnflag": "CHAR(1)", "l_linestatus": "CHAR(1)", "l_shipinstruct": "VARCHAR(25)"}
        usual |= {"l_shipmode": "VARCHAR(10)", "l_comment": "VARCHAR(44)"}
        columns = (
            f"{each.name} {usual.get(each.name) or server.type_name(each.type)}" for each in pq.read_schema(path)
        )
        server.run(
            f"CREATE TABLE lineitem ({', '.join(columns)})",
            f"LOAD DATA INFILE '{folder}/rows.csv' INTO TABLE lineitem FIELDS TERMINATED BY '|'",
            "ANALYZE TABLE lineitem",
        )
        os.remove(folder / "rows.csv")
        yield f"{server.url}#lineitem"


@contextmanager
def _loaded_clickhouse(path):
    from tests.servers.clickhouse import clickhouse

    with clickhouse() as server:
        yield server.load_parquet("lineitem", shutil.copy(path, server.folder))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        loaded = {"MariaDB": _loaded_mariadb, "ClickHouse": _loaded_clickhouse}[sys.argv[2]]
        with loaded(str(data.lineitem(scale=sys.argv[3]))) as address:
            print(address, flush=True)
            sys.stdin.read()
    else:
        print(HEADER)
        {"mariadb": mariadb, "clickhouse": clickhouse}[sys.argv[1]](*sys.argv[2:3])
