"""Turns the states of groups into answers: at once, or while the states stay in the engine until they are needed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Answer
from rowcall.plan.engine import Engine, Querier, Rows
from rowcall.plan.expr import Expr, name
from rowcall.plan.grouped_values import ByGroup, Group
from rowcall.plan.query import fetch_from, result_types


class Reader(NamedTuple):
    """An aggregate's `result`, from the state that is at those positions after a row's keys.

    A state of nulls must give the result for no rows. The last few parts may be `examples`, which it can do without.
    """

    positions: Sequence[int]
    result: Callable[..., Any]
    examples: int = 0


class KeptStates:
    """A relation with a row for each group: its keys, and then states."""

    def __init__(self, engine: Engine, relation: str, outputs: Mapping[str, Expr], width: int) -> None:
        columns = [name(alias, expr.type) for alias, expr in outputs.items()]
        self.engine, self.relation, self.keys, self.parts = engine, relation, columns[:width], columns[width:]

    @cached_property
    def fetched(self) -> tuple[list[Group], Rows]:
        rows = self.engine.fetch(f"SELECT * FROM {self.relation}")
        return _groups(rows, len(self.keys)), rows


class KeptAnswer(ByGroup):
    """An answer that is fetched when it is first read. Until then, a query can sum it up."""

    def __init__(self, states: KeptStates, reader: Reader) -> None:
        self.states, self.reader = states, reader

    @property
    def state(self) -> list[Expr]:
        """The columns of the relation that a metric's value depends on."""
        positions = self.reader.positions
        return [self.states.parts[at] for at in positions[: len(positions) - self.reader.examples]]

    @cached_property
    def groups(self) -> list[Group]:  # type: ignore[override]
        return self.states.fetched[0]

    @cached_property
    def cells(self) -> list[Any]:  # type: ignore[override]
        return _cells(self.states.fetched[1], len(self.states.keys), self.reader)


@contextmanager
def keeping_states(engine: Engine) -> Iterator[None]:
    """Inside the block, the states of groups stay in the engine. Their answers cannot be read after it."""
    kept = engine.kept_states = list[str]()
    try:
        yield
    finally:
        engine.kept_states = None
    for relation in kept:
        engine.drop(relation)


def read_groups(
    querier: Querier, sql: str, outputs: Mapping[str, Expr], width: int, readers: Sequence[Reader]
) -> list[Answer]:
    """Each reader's answer, from a query whose `outputs` are `width` keys and then states."""
    if not (width and isinstance(querier, Engine) and querier.kept_states is not None):
        return read_rows(querier.fetch_columns(sql, result_types(outputs)), width, readers)
    states = KeptStates(querier, querier.materialize(sql), outputs, width)
    querier.kept_states.append(states.relation)
    return [KeptAnswer(states, reader) for reader in readers]


def read_rows(rows: Rows, width: int, readers: Sequence[Reader]) -> list[Answer]:
    groups = _groups(rows, width)
    return [ByGroup(groups, _cells(rows, width, reader)) for reader in readers]


def total_of(counts: Answer) -> int:
    """The sum of a `Count` over its groups."""
    if not isinstance(counts, KeptAnswer):
        return sum(counts.values())
    [(total,)] = fetch_from(counts.states.engine, counts.states.relation, {"n": fn.add_up(*counts.state)})
    return int(total or 0)


def _groups(rows: Rows, width: int) -> list[Group]:
    return list(map(itemgetter(slice(width)), rows))


def _cells(rows: Rows, width: int, reader: Reader) -> list[Any]:
    return list(map(reader.result, *(map(itemgetter(width + at), rows) for at in reader.positions)))
