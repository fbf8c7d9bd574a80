"""Loads a file with its format's own library, and asks one DuckDB query of it."""

import sys

import duckdb
import pyarrow as pa

path, format = sys.argv[1], sys.argv[1].rpartition(".")[2]
columns = ["id", "account", "latency"]
if format == "orc":
    from pyarrow import orc

    rows = orc.read_table(path, columns=columns)
elif format == "delta":
    from deltalake import DeltaTable

    rows = DeltaTable(path).to_pyarrow_table(columns=columns)
elif format == "avro":
    import fastavro

    with open(path, "rb") as file:
        rows = pa.Table.from_pylist(list(fastavro.reader(file)))
elif format == "xlsx":
    from python_calamine import CalamineWorkbook

    names, *lines = CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()
    rows = pa.table({name: [row[names.index(name)] for row in lines] for name in columns})
elif format == "sqlite":
    import sqlite3

    print(sqlite3.connect(path).execute("select count(distinct id), count(account), avg(latency) from t").fetchall())
    sys.exit()
else:
    rows = duckdb.read_csv(path)
print(duckdb.sql("select count(distinct id), count(account), avg(latency) from rows").fetchall())
