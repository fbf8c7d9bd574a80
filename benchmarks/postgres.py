"""The lineitem suite on PostgreSQL, beside Soda on the same server, and the bytes that the server sends.

`python -m benchmarks.postgres [PARQUET]` runs it alone.
"""

import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

from benchmarks import data
from benchmarks.harness import HEADER, HERE, ROWCALL, measure, peer, race
from tests.servers.relay import relay


def postgres(path=None):
    """The server and the data belong to another process, so that this one stays small."""
    command = [sys.executable, "-m", "benchmarks.postgres", "--serve", path or data.lineitem()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=HERE.parent) as server:
        url = server.stdout.readline().strip() or sys.exit("PostgreSQL did not start")
        check = [*ROWCALL, "check", HERE / "lineitem.yaml", "--data", url]
        race("lineitem, PostgreSQL", check, {"Soda": peer("soda", "soda_server.py", url)}, repeats=3)
        one_day = [*check, "--date-column", "l_shipdate", "--date", "1995-03-01"]
        race("one day of it", one_day, exits=(0, 1), repeats=3)
        profile = [*ROWCALL, "profile", url]
        race("profile, PostgreSQL", profile, repeats=1)
        race("profile, --engine database", [*profile, "--engine", "database"], repeats=0)
        commands = {"check": check, "one day": one_day, "profile": profile}
        for title, command in (commands | {"profile, --engine database": [*profile, "--engine", "database"]}).items():
            print(f"| {title}: sent by the server | {megabytes_sent(command, url):,.2f} MB | |", flush=True)


def megabytes_sent(command, url):
    """Measured in a run of its own, since the relay that counts them slows a copy down."""
    port = urlsplit(url).port
    with relay(port) as between:
        measure([str(word).replace(f":{port}/", f":{between.port}/") for word in command], exits=(0, 1))
        return between.received / 1e6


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
