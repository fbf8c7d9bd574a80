"""Delta and Iceberg tables, beside their own files as plain Parquet.

Run as a program, it writes the tables, so that the process that measures stays small:
`table_formats.py FORMAT FOLDER SOURCE FILES` adds the rows of a Parquet file to a table, in that many files.
"""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks import data
from benchmarks.harness import HERE, ROWCALL, WORK, race

SUITE = HERE / "lineitem.yaml"
FORMATS = {"delta": "Delta", "iceberg": "Iceberg"}
SCALE = int(os.environ.get("ROWCALL_BENCH_SCALE", 10))  # of the table of 1,000 files


def table_formats():
    for format, name in FORMATS.items():
        table, plain = WORK / f"lineitem-{format}", WORK / f"lineitem-{format}-files"
        if not plain.exists():
            shutil.rmtree(table, ignore_errors=True)
            add_rows(format, table, data.lineitem(), 1)
            plain.mkdir()
            for file in table.rglob("*.parquet"):
                os.link(file, plain / file.name)
        ours, files = ([*ROWCALL, "check", SUITE, "--data", each] for each in (table, plain))
        race(f"lineitem, {name}", ours, {"its files as plain Parquet": files}, repeats=15)


def one_commit():
    """The states of keys and medians are nearly as large as their columns, so the suite is timed without them too."""
    everything = [line.removeprefix("  - ") for line in SUITE.read_text().splitlines()[3:]]
    rules = [check for check in everything if not check.startswith(("unique", "median", "distinct_count"))]
    rules.append(r"matches: {column: l_comment, pattern: '[\w .,;:!?-]+'}")
    for format, name in FORMATS.items():
        table, history = WORK / f"lineitem-{SCALE}-in-1000-{format}", WORK / "one-commit"
        if not table.exists():
            add_rows(format, table, data.lineitem(scale=SCALE), 1000)
        for title, checks in [("row rules and sums", rules), ("the lineitem suite", everything)]:
            shutil.rmtree(history, ignore_errors=True)
            suite = data.suite("one-commit", *checks, keys=f"incremental: true\nhistory: {history}")
            ours = [*ROWCALL, "check", suite, "--data", table]
            whole = [*ROWCALL, "check", data.suite("whole", *checks), "--data", table]
            subprocess.run(ours, check=True, stdout=subprocess.DEVNULL)
            commit = partial(add_orders, format, table)
            title = f"one new commit on 1,000 files of {name}, scale {SCALE}: {title}"
            race(title, ours, {"the whole table": whole}, repeats=3, before=commit)


def add_orders(format, table):
    """Commit one more file, with keys that the table does not have."""
    offset = len(list(table.rglob("*.parquet"))) * 10**9
    rows = f"select * replace (l_orderkey + {offset} as l_orderkey) from '{data.lineitem()}' limit {6000 * SCALE}"
    add_rows(format, table, file := data.made("new-orders.parquet", rows), 1)
    file.unlink()


def add_rows(format, table, source, files):
    command = [sys.executable, "-m", "benchmarks.table_formats", format, table, source, str(files)]
    subprocess.run(command, check=True, cwd=HERE.parent)


def write(format, folder, source, files):
    """Each library writes with its own defaults. Many files are written first, and then taken in by one commit."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(source)
    folder.mkdir(parents=True, exist_ok=True)
    schema = pa.schema(field.with_nullable(True) for field in file.schema_arrow)
    schema = pa.schema(f.with_type(pa.string()) if f.type == pa.string_view() else f for f in schema)
    parts = [folder / f"part-{number:04}.parquet" for number in range(files)] if files > 1 else []
    for part, batch in zip(parts, file.iter_batches(-(-file.metadata.num_rows // files)), strict=False):
        pq.write_table(pa.table(batch).cast(schema), part, store_decimal_as_integer=True)
    if format == "delta":
        import deltalake

        if parts:
            return deltalake.convert_to_deltalake(folder)
        return deltalake.write_deltalake(folder, file.read().cast(schema), mode="append")
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("bench", uri=f"sqlite:///{folder}/catalog.db")
    catalog.create_namespace_if_not_exists("tpch")
    table = catalog.create_table_if_not_exists("tpch.lineitem", schema, location=str(folder))
    return table.add_files(list(map(str, parts))) if parts else table.append(file.read().cast(schema))


if __name__ == "__main__":
    write(sys.argv[1], Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
