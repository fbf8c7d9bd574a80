"""`compare` of lineitem in PostgreSQL: with its Parquet file, and with another database beside reladiff.

`python -m benchmarks.postgres_compare [PARQUET]` runs it alone.
"""

import subprocess
import sys

from benchmarks import data
from benchmarks.harness import HEADER, HERE, ROWCALL, peer, race
from benchmarks.postgres import COPY, IN_SERVER, print_traffic, served

KEY = "l_orderkey, l_linenumber"


def postgres_compare(path=None):
    path = path or data.lineitem()
    with served("benchmarks.postgres", path) as url:
        ours = [*ROWCALL, "compare", url, path, "--key", KEY]
        others = {"a copy": [*ours, *COPY], "`--engine database`": [*ours, *IN_SERVER]}
        race("compare PostgreSQL with Parquet", ours, others, repeats=1)
        print_traffic("compare PostgreSQL with Parquet, `--engine database`", [*ours, *IN_SERVER], url)

        subprocess.run(
            [sys.executable, "-m", "benchmarks.postgres_compare", "--copy", url], check=True, cwd=HERE.parent
        )
        for title, table, status in [("equal", "lineitem", 0), ("100 changes", "changed", 1)]:
            target = f"{url.rpartition('/')[0]}/other#{table}"
            ours, theirs = (
                [*ROWCALL, "compare", url, target, "--key", KEY],
                peer("reladiff", "reladiff_compare.py", url, target),
            )
            race(f"compare two PostgreSQL databases, {title}", ours, {"reladiff": theirs}, exits=[status], repeats=2)


def copy(url):
    """Makes the database `other`, with an equal table and a changed one. Each has the index that reladiff needs."""
    import psycopg

    def run(database, *statements):
        with psycopg.connect(f"{place}/{database}", autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    place, _, own = url.partition("#")[0].rpartition("/")
    run(own, f"ALTER TABLE lineitem ADD PRIMARY KEY ({KEY})")
    run("postgres", f"CREATE DATABASE other TEMPLATE {own}")
    scattered = f"SELECT {KEY} FROM changed ORDER BY hashint8(l_orderkey * 8 + l_linenumber) LIMIT 100"
    run(
        "other",
        "CREATE TABLE changed AS SELECT * FROM lineitem",
        f"ALTER TABLE changed ADD PRIMARY KEY ({KEY})",
        f"UPDATE changed SET l_quantity = l_quantity + 1 WHERE ({KEY}) IN ({scattered})",
        "VACUUM (FREEZE, ANALYZE) changed",
        "CHECKPOINT",
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--copy"]:
        copy(sys.argv[2])
    else:
        print(HEADER)
        postgres_compare(*sys.argv[1:2])
