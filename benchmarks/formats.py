"""Writes the rows of a Parquet file in the format that another name ends with: `formats.py SOURCE TARGET`."""

import sqlite3
import sys

import fastavro
import openpyxl
import pyarrow.parquet as pq
from deltalake import write_deltalake
from pyarrow import orc

table, target = pq.read_table(sys.argv[1]).drop_columns("at"), sys.argv[2]
match target.rpartition(".")[2]:
    case "orc":
        orc.write_table(table, target, compression="zstd")
    case "delta":
        write_deltalake(target, table)
    case "avro":
        fields = [
            {"name": f.name, "type": ["null", "double" if f.type == "double" else "string"]} for f in table.schema
        ]
        with open(target, "wb") as file:
            fastavro.writer(file, {"type": "record", "name": "event", "fields": fields}, table.to_pylist())
    case "xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [table.column_names, *(list(row.values()) for row in table.slice(0, 100_000).to_pylist())]:
            sheet.append(row)
        book.save(target)
    case "sqlite":
        table.to_pandas().to_sql("t", sqlite3.connect(target), index=False)
