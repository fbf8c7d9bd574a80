"""How text is written: its shapes, and values that differ only in letter case."""

from collections.abc import Sequence
from typing import NamedTuple

from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Answer
from rowcall.plan.engine import Querier
from rowcall.plan.expr import TRUE, literal, name
from rowcall.plan.query import fetch_from, numbered, renamed, select_from
from rowcall.plan.types import TEXT
from rowcall.plan.value_counts import Counted, N, Top, first_keys

MANY_VALUES = 100_000
_LONGEST_SHAPE = 40
_COMMON = 0.01  # the share of rows that a shape needs to be reported
_SAMPLE = 20_000  # rows: a common shape has 200 of them, and is a candidate with 100
_SYMBOLS = {"a": r"[\p{Ll}\p{Lo}]+", "A": r"\p{Lu}", "9": "[0-9]"}


class Shapes(Top):
    """The common shapes of text: `A` for a capital, `a` for a run of small letters, and `9` for a digit."""

    def read(self, engine: Querier, counts: str) -> Answer:
        sizes = {group: row for group, [row] in self.fold(engine, counts, fn.count_if(TRUE), fn.add_up(N)).items()}
        values, rows = sizes.get((), (0, 0))
        found = self._from_candidates(engine, counts, rows) if values > MANY_VALUES else self._from_all(engine, counts)
        return {group: [each for each in top if each[1] >= _COMMON * sizes[group][1]] for group, top in found.items()}

    def _from_all(self, engine: Querier, counts: str) -> Answer:
        key, groups = name("k0", TEXT), renamed("g", self.by)
        shape = key
        for symbol, pattern in _SYMBOLS.items():
            shape = fn.substitute(shape, pattern, symbol)
        outputs = numbered("g", groups) | {"k0": shape, "n": fn.add_up(N)}
        short = fn.length(key) <= _LONGEST_SHAPE
        shapes = select_from(engine.dialect, counts, outputs, where=short, by=[*groups, shape])
        return Top.read(self, engine, f"({shapes})")

    def _from_candidates(self, engine: Querier, counts: str, rows: int) -> Answer:
        """Testing a value for a shape is many times faster than finding its shape. A sample says which to test for."""
        key, step = name("k0", TEXT), max(int(rows) // _SAMPLE, 1)
        weight = fn.choose(N, step < N, step)
        sample = select_from(engine.dialect, counts, {"k0": key, "n": weight}, where=fn.chance() * step < N)
        likely = self.replace(limit=2 * self.limit)._from_all(engine, f"({sample})").get((), ())
        if not (shapes := [shape for (shape,), n in likely if n >= _COMMON / 2 * rows]):
            return {}
        patterns = ("".join(_SYMBOLS.get(symbol, rf"\x{{{ord(symbol):x}}}") for symbol in shape) for shape in shapes)
        place = literal(-1)  # a value has one shape, so the tests end at the first that it passes
        for at, pattern in reversed(list(enumerate(patterns))):
            place = fn.choose(at, fn.fits(key, pattern), place)
        short = fn.length(key) <= _LONGEST_SHAPE
        exact = fetch_from(engine, counts, {"o": place, "v": fn.add_up(N)}, where=short, by=[place])
        counted = [((shapes[at],), int(n)) for at, n in exact if at >= 0]
        return {(): sorted(counted, key=lambda each: (-each[1], each[0]))[: self.limit]}


class Spellings(NamedTuple):
    """How many values are written in several letter cases, and two spellings of a few of them."""

    values: int = 0
    examples: Sequence[tuple[str, str]] = ()


class CaseVariants(Counted):
    """The `Spellings` of text, ignoring spaces at the start and end."""

    of_nothing = Spellings()

    def read(self, engine: Querier, counts: str) -> Answer:
        key, groups = fn.trim(name("k0", TEXT)), renamed("g", self.by)
        # Of two spellings, one is not in small letters and one is not in capitals. That rules out most keys cheaply.
        written = name("k0", TEXT)
        for case in (fn.lower, fn.upper):
            others = select_from(engine.dialect, counts, {"n": N}, where=written.ne(case(written)))
            if not engine.fetch_columns(f"{others} LIMIT 1", {"n": N.type}):
                return {}
        outputs = numbered("g", groups) | {"k0": fn.least(key), "k1": fn.greatest(key), "n": fn.add_up(N)}
        folded = select_from(engine.dialect, counts, outputs, by=[*groups, fn.lower(key)])
        low, high = name("k0", TEXT), name("k1", TEXT)
        found = first_keys(engine, f"({folded})", groups, [low, high], where=low.ne(high))
        return {group: Spellings(pairs.keys, pairs.examples) for group, pairs in found.items()}
