"""Arrow data as DuckDB takes it."""

from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa


class Stream:
    """Record batches that each scan asks for afresh."""

    def __init__(self, schema: Any, batches: Callable[[], Iterable[Any]]) -> None:
        self.schema, self.batches = schema, batches

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pa.RecordBatchReader.from_batches(self.schema, self.batches()).__arrow_c_stream__(requested_schema)

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()
