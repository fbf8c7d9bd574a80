"""Parquet files."""

import glob
from collections.abc import Sequence

from rowcall.engines.duckdb.dialect import DIALECT
from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.duckdb.table import DuckDBTable
from rowcall.plan.table import Table
from rowcall.sources.source import Source
from rowcall.sources.storage import File


def read(engine: DuckDBEngine, source: Source, files: Sequence[File]) -> Table:
    paths = ", ".join(DIALECT.string(glob.escape(file.path)) for file in files)
    by_name = str(len(files) > 1).lower()
    table = DuckDBTable(engine, f"read_parquet([{paths}], union_by_name = {by_name}, hive_partitioning = false)")
    table.file_sql = "filename"
    return table
