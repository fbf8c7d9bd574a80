"""Ctrl-C ends a run wherever it lands."""

import signal
import time

import pyarrow as pa
import pytest

from rowcall.engines.duckdb.arrow_stream import Stream
from tests.sources.reading import new_engine


def like_sparks_handler(*_):
    raise KeyboardInterrupt


like_sparks_handler.__module__ = "pyspark.core.context"


@pytest.mark.parametrize("handler", [signal.default_int_handler, like_sparks_handler])
def test_ctrl_c_inside_a_stream_is_not_taken_for_a_fault_of_the_query(handler):
    signal.signal(signal.SIGINT, handler)
    batch = pa.record_batch({"n": [1]})

    def batches():
        try:
            signal.raise_signal(signal.SIGINT)
        finally:
            time.sleep(0.1)
        yield batch

    with new_engine() as engine:
        rows = engine.register(Stream.of_batches(batch.schema, batches))
        for query in (f"SELECT sum(n) FROM {rows}", "SELECT 1"):
            with pytest.raises(KeyboardInterrupt):
                engine.fetch(query)
