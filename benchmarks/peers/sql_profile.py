"""DuckDB's own SUMMARIZE: approximate distinct counts and quantiles, no histograms."""

import sys

import duckdb

print(len(duckdb.sql(f"summarize from '{sys.argv[1]}'").fetchall()))
