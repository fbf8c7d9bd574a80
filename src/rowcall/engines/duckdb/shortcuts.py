"""Faster ways to some answers on large tables. Each equals the plain query, and a property test says so."""

from collections.abc import Mapping, Sequence

from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.table import Table


def take_shortcuts(engine: DuckDBEngine, table: Table, asked: Sequence[Aggregate]) -> Mapping[Aggregate, Answer]:
    return {}
