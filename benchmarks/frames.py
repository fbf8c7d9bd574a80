"""Times the first call of the lineitem suite on a frame that is in memory: frames.py FILE polars|pandas."""

import sys
import time
from pathlib import Path

import polars as pl

import rowcall as rc

path, library = sys.argv[1:]
suite = rc.load_suite(Path(__file__).with_name("lineitem.yaml"))
rc.check(pl.read_parquet(path, n_rows=0), rc.row_count(equals=0))  # the peer's imports are not timed either
frame = pl.read_parquet(
    path, columns=sorted({"l_receiptdate", *(c for check in suite.checks for c in check.kind.column_names)})
)
if library == "pandas":
    frame = frame.to_pandas(use_pyarrow_extension_array=True)
start = time.perf_counter()
rc.check(frame, suite).raise_if_failed()
print("seconds:", time.perf_counter() - start)
