"""ORC files."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyarrow import orc

from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.duckdb.readers.arrow import Batches, read_through_parquet
from rowcall.plan.table import Table
from rowcall.sources.source import Source
from rowcall.sources.storage import File


def read(engine: DuckDBEngine, source: Source, files: Sequence[File]) -> Table:
    return read_through_parquet(engine, source, files, "ORC", _stripes)


def _stripes(opened: Any) -> Batches:
    file = orc.ORCFile(opened)
    return pa.schema(file.schema), map(file.read_stripe, range(file.nstripes))
