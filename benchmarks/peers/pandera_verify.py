"""The 19 lineitem checks in pandera on Polars. Prints the number that failed.

Further arguments: `no-sql` leaves out the check that is SQL in rowcall; `polars` or `pandas` times a frame in memory.
"""

import sys
import time

import pandera.polars as pa
import polars as pl


def whole(test):
    return pa.Check(lambda d: d.lazyframe.select(test))


c = pl.col
schema = pa.DataFrameSchema(
    {
        "l_orderkey": pa.Column(),
        "l_partkey": pa.Column(),
        "l_suppkey": pa.Column(),
        "l_shipdate": pa.Column(),
        "l_comment": pa.Column(checks=pa.Check.str_length(max_value=44)),
        "l_quantity": pa.Column(checks=pa.Check.between(1, 50), nullable=True),
        "l_discount": pa.Column(checks=pa.Check.between(0, 0.1), nullable=True),
        "l_extendedprice": pa.Column(checks=pa.Check.ge(0), nullable=True),
        "l_returnflag": pa.Column(checks=pa.Check.isin(["A", "N", "R"]), nullable=True),
        "l_linestatus": pa.Column(checks=pa.Check.isin(["F", "O"]), nullable=True),
        "l_shipmode": pa.Column(checks=pa.Check.str_matches("^[A-Z ]+$"), nullable=True),
    },
    unique=["l_orderkey", "l_linenumber"],
    checks=[
        whole(pl.len() > 0),
        whole(c("l_quantity").mean().is_between(25, 26)),
        whole(c("l_extendedprice").std(0) > 0),
        *([] if "no-sql" in sys.argv else [whole(c("l_shipdate") <= c("l_receiptdate"))]),
        whole(c("l_suppkey").n_unique() >= 1000),
        whole(c("l_extendedprice").median().is_between(30000, 40000)),
    ],
)
path = sys.argv[1]
used = [*schema.columns, "l_linenumber", "l_receiptdate"]
frame = (
    pl.read_csv(path, columns=used, try_parse_dates=True)
    if path.endswith(".csv")
    else pl.read_parquet(path, columns=used)
)
held = frame.to_pandas(use_pyarrow_extension_array=True) if "pandas" in sys.argv else None
start = time.perf_counter()
try:
    schema.validate(frame if held is None else pl.from_pandas(held), lazy=True)
    print(0)
except pa.errors.SchemaErrors as error:
    print(len(error.schema_errors))
if {"polars", "pandas"} & set(sys.argv):
    print("seconds:", time.perf_counter() - start)
