"""Aggregates whose state is a table of value counts: groups `g0…`, keys `k0…` and their number of rows, `n`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, ClassVar, NamedTuple, Self

from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Group
from rowcall.plan.engine import Querier, Rows, by_group
from rowcall.plan.expr import TRUE, Expr, name
from rowcall.plan.group_states import Reader, read_groups
from rowcall.plan.query import absent, fetch_from, numbered, prepare, renamed, select, select_from
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT, DOUBLE

N = name("n", BIGINT)


class Counted(Aggregate):
    keys: tuple[Expr, ...]
    of_many_columns: bool = field(default=False, kw_only=True)  # a hint that it is worth stacking: see stacks.py

    reduces_together: ClassVar[bool] = False  # whether `reduce` reads the counts once, however many are asked

    def state(self, table: Table, rows: Expr | None = None) -> str:
        """The query for the value counts. States merge by adding up `n`. `rows` is an aggregate that gives `n`."""
        keys = self.groups_and_keys()
        outputs = keys | {"n": fn.count_if(TRUE) if rows is None else rows}
        return select(table, outputs, where=self.where, by=list(keys.values()), each=self.each)

    def groups_and_keys(self) -> dict[str, Expr]:
        return numbered("g", self.by) | numbered("k", map(fn.groupable, self.keys))

    @classmethod
    def reduce(cls, engine: Querier, counts: str, asked: Sequence[Self]) -> Mapping[Aggregate, Answer]:
        """Answer questions of this class from the relation that holds their shared state."""
        return {aggregate: aggregate.read(engine, counts) for aggregate in asked}

    def read(self, engine: Querier, counts: str) -> Answer:
        raise NotImplementedError

    def fold(self, engine: Querier, counts: str, *values: Expr, where: Expr = TRUE) -> dict[Any, Rows]:
        """Aggregates the value counts, for each group."""
        groups = renamed("g", self.by)
        outputs = numbered("o", groups) | numbered("v", values)
        return by_group(fetch_from(engine, counts, outputs, where=where, by=groups), len(groups))


def _read_counts(
    engine: Querier, counts: str, groups: Sequence[Expr], state: Sequence[Expr], *readers: Reader, where: Expr = TRUE
) -> list[Answer]:
    """Each reader's answer, from a state that aggregates the value counts. A result of None is left out."""
    outputs = numbered("o", groups) | numbered("v", state)
    sql = select_from(engine.dialect, counts, outputs, where=where, by=groups)
    answers = read_groups(engine, sql, outputs, len(groups), readers)
    return [answer if groups or answer.get(()) is not None else {} for answer in answers]


class KeyCounts(NamedTuple):
    """The keys that a search found: how many there are, how many rows have them, and some examples."""

    keys: int = 0
    rows: int = 0
    examples: Sequence[tuple[Any, ...]] = ()


class KeySearch(Counted):
    """The `KeyCounts` of the keys that are `wanted`."""

    of_nothing: ClassVar[KeyCounts] = KeyCounts()

    def wanted(self, keys: Sequence[Expr]) -> Expr:
        raise NotImplementedError

    @property
    def most_examples(self) -> int:
        """With a list of all the keys, the search for segments can find their rows again without a join."""
        return fn.FEW if self.by or len(self.keys) > 4 else 1000

    def read(self, engine: Querier, counts: str) -> Answer:
        keys = renamed("k", self.keys)
        return first_keys(engine, counts, renamed("g", self.by), keys, self.wanted(keys), self.most_examples)


def first_keys(
    engine: Querier, counts: str, groups: Sequence[Expr], keys: Sequence[Expr], where: Expr, most: int = fn.FEW
) -> Mapping[Group, KeyCounts]:
    """For each group, the `KeyCounts` of the value counts that meet `where`. The examples are the least keys."""
    if "some" in engine.dialect.spellings:
        values = fn.count_if(TRUE), fn.add_up(N), fn.some(fn.pack(*keys), most)
        return _read_counts(engine, counts, groups, values, Reader(range(3), _key_counts, examples=1), where=where)[0]
    # A server may have no lists, so each example comes as a row, with its group's totals.
    named = {each.value: each for each in (*groups, *keys)}
    wanted = select_from(engine.dialect, counts, named | {"n": N}, where=where)
    within = f"PARTITION BY {', '.join(group.value for group in groups)}" if groups else ""
    order = ", ".join(engine.dialect.ascending(key.value) for key in keys)
    windows = f"count(*) OVER ({within}) AS v0, sum(n) OVER ({within}) AS v1"
    windows += f", row_number() OVER ({within} ORDER BY {order}) AS r"
    sql = f"SELECT * FROM (SELECT {', '.join(named)}, {windows} FROM ({wanted}) AS t) AS t WHERE r <= {most}"
    types = {alias: each.type for alias, each in named.items()} | dict.fromkeys(("v0", "v1", "r"), BIGINT)
    return {
        group: KeyCounts(rows[0][-3], rows[0][-2], [row[:-3] for row in rows])
        for group, rows in by_group(engine.fetch_columns(sql, types, "ORDER BY r"), len(groups)).items()
    }


def _key_counts(keys: int | None, rows: Any, examples: Sequence[Mapping[str, Any]] | None = None) -> KeyCounts:
    return KeyCounts(keys or 0, int(rows or 0), [tuple(key.values()) for key in examples or ()])


class Repeats(KeySearch):
    """The keys that several rows have."""

    def wanted(self, keys: Sequence[Expr]) -> Expr:
        return N > 1


class Absent(KeySearch):
    """The keys that another table lacks. `other` is that table and its keys."""

    other: "OtherKeys"

    def wanted(self, keys: Sequence[Expr]) -> Expr:
        return absent(keys, *self.other)

    def read(self, engine: Querier, counts: str) -> Answer:
        prepare(*self.other)  # the planner prepares only `inputs`, which are of this table
        return super().read(engine, counts)


class OtherKeys(NamedTuple):
    table: Table
    keys: tuple[Expr, ...]


class EntropyOfKeys(Counted):
    """The entropy of the keys, in nats; None when there are no rows."""

    def read(self, engine: Querier, counts: str) -> Answer:
        state = fn.count_if(TRUE), fn.add_up(N), fn.add_up(fn.ln(N) * N.cast(DOUBLE))
        return _read_counts(engine, counts, renamed("g", self.by), state, Reader(range(3), _entropy))[0]


def _entropy(keys: int, rows: Any, weighted: float) -> float | None:
    return None if not rows else max(0.0, math.log(rows) - weighted / int(rows)) if keys > 1 else 0.0


class Top(Counted):
    """`Top((x, …), limit)` gives up to `limit` pairs of a tuple of values and its number of rows, most frequent first.

    With no rows, the result is empty.
    """

    limit: int
    of_nothing = ()

    def read(self, engine: Querier, counts: str) -> Answer:
        groups, keys = list(numbered("g", self.by)), list(numbered("k", self.keys))
        order = f"ORDER BY n DESC, {', '.join(map(engine.dialect.ascending, keys))}"
        columns = ", ".join([*groups, *keys, "n"])
        if groups:
            ranked = f"SELECT *, row_number() OVER (PARTITION BY {', '.join(groups)} {order}) AS r FROM {counts} AS t"
            sql = f"SELECT {columns} FROM ({ranked}) AS t WHERE r <= {self.limit}"
        else:
            sql = f"SELECT {columns} FROM {counts} AS t {order} LIMIT {self.limit}"
        types = {alias: value.type for alias, value in self.groups_and_keys().items()} | {"n": BIGINT}
        found = by_group(engine.fetch_columns(sql, types, order), len(groups))
        return {group: [(row[:-1], int(row[-1])) for row in rows] for group, rows in found.items()}


class Ranked(NamedTuple):
    """The number of values, and the two that lie either side of a position in their sorted order."""

    n: int
    low: Any
    high: Any


class Quantile(Counted):
    """The `Ranked` values of one key at the zero-based position q(n - 1); None when there are none."""

    q: float
    reduces_together = True

    def position(self, n: int) -> float:
        return self.q * (n - 1)

    @classmethod
    def reduce(cls, engine: Querier, counts: str, asked: Sequence[Self]) -> Mapping[Aggregate, Answer]:
        groups = ", ".join(numbered("g", asked[0].by))
        within = f"PARTITION BY {groups}" if groups else ""
        running = f"sum(n) OVER ({within} ORDER BY k0 ROWS UNBOUNDED PRECEDING)"
        # Each is cast once here, and not for each quantile: PostgreSQL's sums are decimals, which are slow to cast.
        sums = [engine.dialect.sql(name(sql, BIGINT).cast(DOUBLE)) for sql in (running, f"sum(n) OVER ({within})")]
        ranked = f"(SELECT *, {sums[0]} AS upto, {sums[1]} AS everything FROM {counts} AS t)"
        key, n, upto = name("k0", asked[0].keys[0].type), name("everything", DOUBLE), name("upto", DOUBLE)
        values = [fn.greatest(n)]
        for each in asked:
            position = (n - 1.0) * float(each.q)
            values += [fn.least(key.only(upto > position)), fn.least(key.only(upto - 1.0 >= position))]
        readers = (Reader((0, 2 * i + 1, 2 * i + 2), _ranked) for i in range(len(asked)))
        return dict(zip(asked, _read_counts(engine, ranked, renamed("g", asked[0].by), values, *readers), strict=True))


def _ranked(n: float | None, low: Any, high: Any) -> Ranked | None:
    return Ranked(int(n), low, high) if n else None
