"""The lineitem suite on PostgreSQL, beside Soda on the same server: `python -m benchmarks.postgres [PARQUET]`."""

import subprocess
import sys
from contextlib import closing

from benchmarks import data
from benchmarks.harness import HEADER, HERE, ROWCALL, peer, race


def postgres(path=None):
    """The server and the data belong to another process, so that this one stays small."""
    command = [sys.executable, "-m", "benchmarks.postgres", "--serve", path or data.lineitem()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=HERE.parent) as server:
        url = server.stdout.readline().strip() or sys.exit("PostgreSQL did not start")
        ours = [*ROWCALL, "check", HERE / "lineitem.yaml", "--data", url]
        race("lineitem, PostgreSQL", ours, {"Soda": peer("soda", "soda_server.py", url)}, repeats=3)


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
    with databases.postgres() as server:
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
