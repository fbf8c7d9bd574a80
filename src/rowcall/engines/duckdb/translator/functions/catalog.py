"""Imports every family of functions, which fills the table of functions."""

from rowcall.engines.duckdb.translator.functions import (  # noqa: F401
    aggregates,
    arrays,
    conditionals,
    date_patterns,
    dates,
    digests,
    formatting,
    generators,
    intervals,
    json,
    lambdas,
    maths,
    number_texts,
    patterns,
    statistics,
    strings,
    structs,
    urls,
    windows,
    xxhash,
    zones,
)
from rowcall.engines.duckdb.translator.functions.registry import FUNCTIONS

__all__ = ["FUNCTIONS"]
