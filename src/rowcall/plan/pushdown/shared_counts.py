"""Asks a server several classes of question about the same value counts in one query, so that it counts them once.

It may make no temporary table, so the counts are a WITH query, and each question's rows come in columns of their own.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from rowcall.plan.aggregates import Aggregate, Answer
from rowcall.plan.dialect import Declined
from rowcall.plan.engine import Querier, Rows
from rowcall.plan.planner import grouped
from rowcall.plan.pushdown.queries import state_sql
from rowcall.plan.server import Server
from rowcall.plan.types import BIGINT, DataType
from rowcall.plan.value_counts import Counted, KeySearch

_COUNTS = "rc_counts"


def can_share(server: Server, asked: Sequence[Counted]) -> bool:
    is_varied = len(grouped(asked, type)) > 1 and not any(isinstance(each, KeySearch) for each in asked)
    return is_varied and server.dialect.reuses_with_queries and not server.traffic.is_dry_run


class _Query(NamedTuple):
    columns: Mapping[str, DataType]
    order: str


class _NotFetched(Exception):
    pass


class _Results(Querier):
    """Gives the rows of a query that has been fetched, and notes any other."""

    def __init__(self, server: Server) -> None:
        self.dialect = server.dialect
        self.fetched: dict[str, Rows] = {}
        self.wanted: dict[str, _Query] = {}

    def fetch_columns(self, sql: str, columns: Mapping[str, DataType], order: str = "") -> Rows:
        if sql not in self.fetched:
            self.wanted[sql] = _Query(columns, order)
            raise _NotFetched
        return self.fetched[sql]


def read_shared_counts(local: Querier, server: Server, asked: Sequence[Counted]) -> Mapping[Aggregate, Answer]:
    """Each question is read as far as its next query, and then again. Those that the dialect declines are left out."""
    results, found = _Results(server), dict[Aggregate, Answer]()
    while True:
        remaining = (each for each in asked if each not in found)
        for some in grouped(remaining, lambda each: id(type(each)) if each.reduces_together else each):
            with suppress(Declined, _NotFetched):
                found |= some[0].reduce(results, _COUNTS, some)
        if not results.wanted:
            return found
        results.fetched |= _fetch_together(local, server, state_sql(server, asked[0]), results.wanted)
        results.wanted = {}


def _fetch_together(local: Querier, server: Server, counts: str, queries: Mapping[str, _Query]) -> dict[str, Rows]:
    parts, types = [], dict[str, DataType]()
    for i, (sql, query) in enumerate(queries.items()):
        outputs = "".join(f", {alias} AS q{i}_{alias}" for alias in query.columns)
        part = f"(SELECT 1 AS q{i}{outputs} FROM ({sql}) AS t) AS t{i}"
        parts.append(f"FULL JOIN {part} ON false" if i else part)
        types |= {f"q{i}": BIGINT} | {f"q{i}_{alias}": type for alias, type in query.columns.items()}
    relation = server.store(f"WITH {_COUNTS} AS ({counts}) SELECT * FROM {' '.join(parts)}", types)

    def rows(i: int, query: _Query) -> Rows:
        outputs = ", ".join(f"q{i}_{alias} AS {alias}" for alias in query.columns)
        return local.fetch_columns(f"SELECT {outputs} FROM {relation} AS t WHERE q{i} = 1", *query)

    return {sql: rows(i, query) for i, (sql, query) in enumerate(queries.items())}
