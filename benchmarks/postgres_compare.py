"""`compare` of lineitem in PostgreSQL: with its Parquet file, and with another database beside reladiff.

`python -m benchmarks.postgres_compare [PARQUET]` runs it alone.
"""

import subprocess
import sys

from benchmarks import data
from benchmarks.harness import HEADER, HERE, ROWCALL, peer, race
from benchmarks.postgres import megabytes_sent

KEY = "l_orderkey, l_linenumber"


def postgres_compare(path=None):
    path = path or data.lineitem()
    command = [sys.executable, "-m", "benchmarks.postgres", "--serve", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=HERE.parent) as server:
        url = server.stdout.readline().strip() or sys.exit("PostgreSQL did not start")
        subprocess.run(
            [sys.executable, "-m", "benchmarks.postgres_compare", "--copy", url], check=True, cwd=HERE.parent
        )
        other = f"{url.rpartition('/')[0]}/other"
        cases = {
            "compare PostgreSQL with Parquet": (path, []),
            "compare PostgreSQL with Parquet, --engine database": (path, ["--engine", "database"]),
            "compare two PostgreSQL databases, equal": (f"{other}#lineitem", []),
            "compare two PostgreSQL databases, 100 changes": (f"{other}#changed", []),
        }
        for title, (target, options) in cases.items():
            ours = [*ROWCALL, "compare", url, target, "--key", KEY, *options]
            peers = {} if target is path else {"reladiff": peer("reladiff", "reladiff_compare.py", url, target)}
            race(title, ours, peers, exits=[1 if "changes" in title else 0], repeats=2)
            print(f"| {title}: sent by the server | {megabytes_sent(ours, url):,.2f} MB | |", flush=True)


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
