"""Loads a file of JSON lines with Polars, and checks nothing."""

import sys

import polars as pl

print(len(pl.read_ndjson(sys.argv[1])))
