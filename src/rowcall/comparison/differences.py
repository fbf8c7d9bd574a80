"""The rows that differ, found value by value."""

from collections.abc import Sequence
from functools import partial

from rowcall.comparison.checksums import bucket_of
from rowcall.comparison.columns import SIDE_NAMES, SIDES, SOURCE, TARGET, Pair
from rowcall.comparison.sides import Side, TempTables
from rowcall.plan import functions as fn
from rowcall.plan.expr import FALSE, Expr, Function, all_true, any_true, literal, name
from rowcall.plan.query import numbered, prepare_and_select, renamed, select_from
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT

_rank = Function("rank", BIGINT)  # a row's number, from 1. value: the window's PARTITION BY and ORDER BY
_LETTERS = "ab"  # for the source and the target
_NUMBERS = [name(f"{letter}_n", BIGINT) for letter in _LETTERS]  # of a row among those with its key


class Differences:
    """A temporary table of the rows that only one side has, and the pairs of rows that share a key but differ.

    `key` is the positions of the pairs that rows are matched by. Unless it is `unique` on both sides, equal rows cancel
    out first, and those left under one key are matched one to one in the order of their values.
    """

    def __init__(
        self, sides: Sequence[Side], pairs: Sequence[Pair], key: Sequence[int], unique: bool, temp: TempTables
    ) -> None:
        self.pairs, self.key, self.others = pairs, key, [i for i in range(len(pairs)) if i not in key]
        self._sides, self._dialect = sides, temp.engine.dialect
        self._names = [
            dict(zip(side.exprs, renamed(f"{letter}_", side.exprs), strict=True))
            for side, letter in zip(sides, _LETTERS, strict=True)
        ]
        self.table = temp.in_parts(partial(self._join_part, unique, temp), divisible=bool(key))

    def _join_part(self, unique: bool, temp: TempTables, part: int, parts: int) -> Table:
        """The differences among one part of the keys."""
        sides = [side if parts == 1 else side.only(bucket_of(side, self.key, parts).eq(part)) for side in self._sides]
        on = all_true(map(self._same, self.key))
        if unique:
            source, target = (sides[at].select(self._row(at, sides[at].exprs, literal(1))) for at in SIDES)
        else:
            source, target = self._surplus_rows(sides, temp)
            on &= _NUMBERS[SOURCE].eq(_NUMBERS[TARGET])
        joined = f"(SELECT * FROM ({source}) AS a FULL JOIN ({target}) AS b ON {self._dialect.sql(on)})"
        outputs = self._outputs()
        wanted = any_true([~outputs["a"], ~outputs["b"], *(outputs[f"d{i}"] for i in self.others)])
        return temp.table(select_from(self._dialect, joined, outputs, where=wanted), outputs)

    def only_in(self, side: int) -> Expr:
        return ~self.table.column(_LETTERS[1 - side]).stored

    @property
    def changed(self) -> Expr:
        return ~self.only_in(SOURCE) & ~self.only_in(TARGET)

    def differs(self, position: int) -> Expr:
        """Whether a row is on both sides, with another value in that pair."""
        return FALSE if position in self.key else self.table.column(f"d{position}").stored

    def value(self, side: int, position: int) -> Expr:
        return self.table.column(f"{_LETTERS[side]}{position}").stored

    def query(self) -> str:
        """The query for `--failed-rows`: how each row differs, its key, and the other values of both sides."""
        ways = [literal(f"only_in_{SIDE_NAMES[at]}").only(self.only_in(at)) for at in SIDES]
        columns = [("_difference", fn.coalesce(*ways, "changed"))]
        if self.others:
            names = fn.concat_ws(", ", *(literal(self.pairs[i].name).only(self.differs(i)) for i in self.others))
            columns.append(("_changed_columns", names.only(self.changed)))
        for i in self.key:
            a, b = (self.value(at, i) for at in SIDES)
            common = a.type if a.type == b.type else self.pairs[i].comparable[SOURCE].type
            columns.append((self.pairs[i].name, fn.coalesce(a.cast(common), b.cast(common))))
        columns += [(f"{self.pairs[i].name}_{SIDE_NAMES[at]}", self.value(at, i)) for i in self.others for at in SIDES]
        outputs, taken = {}, set()
        for title, value in columns:
            while title.casefold() in taken:
                title += "_"
            taken.add(title.casefold())
            outputs[self._dialect.quote(title)] = value
        return prepare_and_select(self.table, outputs)

    def _row(self, side: int, values: Sequence[Expr], number: Expr) -> dict[str, Expr]:
        """One side of the join. `values` stand for the side's `exprs`."""
        return numbered(f"{_LETTERS[side]}_", values) | {_NUMBERS[side].value: number}

    def _same(self, position: int) -> Expr:
        return fn.same(*(self._names[at][self._sides[at].comparable[position]] for at in SIDES))

    def _outputs(self) -> dict[str, Expr]:
        """`a` and `b` tell which sides have the row, `a0…` and `b0…` are its values, and `d0…` whether they differ."""
        outputs = {letter: ~number.is_null() for letter, number in zip(_LETTERS, _NUMBERS, strict=True)}
        for at in SIDES:
            outputs |= numbered(_LETTERS[at], (self._names[at][value] for value in self._sides[at].shown))
        for i in self.others:
            equal = self._same(i)
            if self.pairs[i].tolerance:
                equal |= self.pairs[i].is_close(*(self._names[at][self._sides[at].measures[i]] for at in SIDES))
            outputs[f"d{i}"] = outputs["a"] & outputs["b"] & ~equal
        return outputs

    def _surplus_rows(self, sides: Sequence[Side], temp: TempTables) -> list[str]:
        """For each side, a query for the rows that are left once equal rows of the two sides cancel out."""
        dialect, comparable = self._dialect, renamed("f", sides[SOURCE].comparable)
        carried = {
            f"x{at}_{j}": (at, expr)
            for at, side in enumerate(sides)
            for j, expr in enumerate(side.exprs)
            if expr not in side.comparable
        }
        both = " UNION ALL ".join(
            side.select(
                numbered("f", side.comparable)
                | {alias: expr if of == at else literal(None, expr.type) for alias, (of, expr) in carried.items()}
                | {"sign": literal(1 if at == SOURCE else -1)}
            )
            for at, side in enumerate(sides)
        )
        outputs = numbered("f", comparable) | {"net": fn.add_up(name("sign")).cast(BIGINT)}
        outputs |= {alias: fn.greatest(name(alias, expr.type)) for alias, (_, expr) in carried.items()}
        counted = select_from(dialect, f"({both})", outputs, by=comparable)
        left = temp.table(f"SELECT * FROM ({counted}) AS t WHERE net <> 0", outputs).sql

        found = []
        for at, side in enumerate(sides):
            surplus = name("net", BIGINT) * (1 if at == SOURCE else -1)
            rows = f"(SELECT *, {dialect.sql(fn.copies(surplus))} AS copy FROM {left} WHERE {dialect.sql(surplus > 0)})"
            known = dict(zip(side.comparable, comparable, strict=True))
            known |= {expr: name(alias, expr.type) for alias, (of, expr) in carried.items() if of == at}
            number = literal(1)
            if self.others:
                within = f"PARTITION BY {', '.join(f'f{i}' for i in self.key)}" if self.key else ""
                order = (known[side.measures[i]] if i in side.measures else comparable[i] for i in self.others)
                number = _rank(value=f"{within} ORDER BY {', '.join(f'{each.value} NULLS LAST' for each in order)}")
            found.append(select_from(dialect, rows, self._row(at, [known[expr] for expr in side.exprs], number)))
        return found
