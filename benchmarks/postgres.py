"""lineitem in PostgreSQL: the suite beside Soda, the profile beside a copy, and the bytes that the server sends.

`python -m benchmarks.postgres [PARQUET]` runs them alone.
"""

import subprocess
import sys
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from benchmarks import data
from benchmarks.harness import HEADER, HERE, ROWCALL, measure, peer, race
from tests.servers.relay import relay

FAILING = (
    "in_range: {column: l_quantity, at_most: 49}",
    "in_range: {column: l_extendedprice, at_most: 100000}",
    "in_set: {column: l_returnflag, values: [A, N]}",
    "matches: {column: l_shipmode, pattern: '[A-Z]+'}",
    "satisfies: l_shipdate <= l_commitdate",
)
COPY, IN_SERVER = ["--engine", "duckdb"], ["--engine", "database"]


def postgres(path=None):
    with served("benchmarks.postgres", path or data.lineitem()) as url:
        check = [*ROWCALL, "check", HERE / "lineitem.yaml", "--data", url]
        race("lineitem, PostgreSQL", check, {"Soda": peer("soda", "soda_server.py", url)}, repeats=3)
        print_traffic("lineitem, PostgreSQL", check, url)
        failing = [*ROWCALL, "check", data.suite("failing-in-server", *FAILING), "--data", url]
        print_traffic("five rules fail, and get segments", failing, url)
        print_traffic("one day of it", [*check, "--date-column", "l_shipdate", "--date", "1995-03-01"], url)


def postgres_profile(path=None):
    with served("benchmarks.postgres", path or data.lineitem()) as url:
        profile = [*ROWCALL, "profile", url]
        race("profile, PostgreSQL", profile, {"a copy": [*profile, *COPY]}, repeats=1)
        print_traffic("profile, `--engine database`", [*profile, *IN_SERVER], url)


@contextmanager
def served(module, *arguments):
    """A table's address. The server and the data belong to another process, so that this one stays small."""
    command = [sys.executable, "-m", module, "--serve", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=HERE.parent) as server:
        yield server.stdout.readline().strip() or sys.exit(f"the server of {module} did not start")


def print_traffic(title, command, url):
    """One run through a relay that counts the server's bytes. The relay would slow a copy down."""
    port = urlsplit(url).port
    with relay(port) as between:
        seconds, _ = measure([str(word).replace(f":{port}/", f":{between.port}/") for word in command], exits=(0, 1))
        print(f"| {title}: sent by the server | {between.received / 1e6:,.2f} MB, in {seconds:.2f} s | |", flush=True)


def serve(path):
    """Prints the table's address, and keeps the server up until the input ends."""
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet as pq

    from tests.servers import databases

    file = pq.ParquetFile(path)
    schema = pa.schema(
        each.with_type(pa.string()) if each.type == pa.string_view() else each for each in file.schema_arrow
    )
    with databases.postgres("shared_buffers=2GB", "work_mem=64MB") as server:
        server.create("lineitem", schema)
        with closing(server.connect()) as connection:
            with connection.cursor().copy("COPY lineitem FROM STDIN (FORMAT csv)") as copy:
                for batch in file.iter_batches():
                    lines = pa.BufferOutputStream()
                    pyarrow.csv.write_csv(batch.cast(schema), lines, pyarrow.csv.WriteOptions(include_header=False))
                    copy.write(lines.getvalue().to_pybytes())
            connection.execute("VACUUM (FREEZE, ANALYZE) lineitem")
            connection.execute("CHECKPOINT")
        print(f"{server.url}#lineitem", flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    if sys.argv[1:2] == ["--serve"]:
        serve(sys.argv[2])
    else:
        print(HEADER)
        postgres(*sys.argv[1:2])
        postgres_profile(*sys.argv[1:2])
