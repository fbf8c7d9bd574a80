"""Works out each column's profile from its value counts."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple, cast

from rowcall.base.errors import CheckError, CopyRefused
from rowcall.base.values import in_utc
from rowcall.jobs.profile.column import Bar, ColumnProfile, Occurrences
from rowcall.jobs.profile.counts import (
    BINS,
    BinLabels,
    Bins,
    Bucket,
    Buckets,
    Lengths,
    Trait,
    WeightedMoments,
    bin_width,
)
from rowcall.jobs.profile.text_patterns import CaseVariants, Shapes
from rowcall.kinds.distribution import interpolated
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Count, Spread
from rowcall.plan.column import Column, Readable
from rowcall.plan.expr import Expr
from rowcall.plan.steps import Steps, ask, together
from rowcall.plan.table import Table
from rowcall.plan.types import TEXT, DataType
from rowcall.plan.value_counts import Counted, Quantile, Ranked, Top
from rowcall.sources.text.type_inference.value_classes import MAYBE_TYPED

QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
TOP = 128  # enough for any column that counts as categorical
_EPOCH = datetime(1970, 1, 1)

Facts = dict[str, Any]  # fields of a `ColumnProfile`
Question = Callable[..., Counted]  # an aggregate that still lacks its column

_TOP = partial(Top, limit=TOP)
_FOR_ANY: Sequence[Question] = Buckets, _TOP
_FOR_TIMES: Sequence[Question] = Bins, _TOP, *(partial(Quantile, q=q) for q in QUANTILES)
_FOR_NUMBERS: Sequence[Question] = *_FOR_TIMES, WeightedMoments
_FOR_TEXT: Sequence[Question] = Lengths, _TOP, partial(Shapes, limit=5), CaseVariants
_FOR_FREE_TEXT: Sequence[Question] = partial(Lengths, free_text=True), _TOP


class ColumnReading(NamedTuple):
    """A column, and how its text is to be read."""

    column: Column
    free_text: bool = False
    inferred: DataType | None = None  # the type that most of its text can be parsed as
    parsed: Expr | None = None  # the text, parsed as that type
    unclear: str = ""  # why it cannot be parsed

    @classmethod
    def of(cls, column: Column, first: Sequence[Any]) -> "ColumnReading":
        """Decide from the column's first values. If most are words, type inference is skipped."""
        if column.type != TEXT:
            return cls(column)
        texts = [value for value in first if value is not None][:200]
        if 4 * sum(bool(re.fullmatch(MAYBE_TYPED, text)) for text in texts) < len(texts):
            wordy = sum(value.strip().count(" ") >= 2 for value in texts)
            return cls(column, free_text=len(texts) >= 20 and min(wordy, len(set(texts))) > len(texts) / 2)
        likely = column.likely
        if likely.kind in ("text", "null"):
            return cls(column)
        try:
            parsed = column.read(cast(Readable, "number" if likely.is_number else likely.kind))
        except CheckError as error:
            return cls(column, unclear=str(error))
        return cls(column, inferred=likely, parsed=parsed)


def describe(table: Table, rows: int, readings: Sequence[ColumnReading]) -> Steps[list[ColumnProfile]]:
    """The profile of each column over the rows of `table`. Private values are not yet masked."""
    return together(_describe(table, rows, reading) for reading in readings)


def _describe(table: Table, rows: int, reading: ColumnReading) -> Steps[ColumnProfile]:
    column, value_sets = reading.column, _value_sets(reading)
    if column.each is not None:
        (rows,) = yield from ask(Count(each=column.each, table=table))
    scope = {"each": column.each, "table": table, "of_many_columns": True}
    asked = [
        [question(keys=(value,), where=~value.is_null(), **scope) for question in questions]
        for value, questions, _ in value_sets
    ]
    facts: Facts = {"missing": rows}
    answers = yield from together(_answers(some, is_essential=not at) for at, some in enumerate(asked))
    for (value, _, read), results in zip(value_sets, answers, strict=True):
        if results is None:
            break
        facts |= read(facts | {"rows": rows, "type": value.type}, *results)
    types = column.type, column.stored.type, facts.pop("inferred_type", column.type)
    facts |= {"top_level": not column.stored.args, "in_list": column.each is not None}
    return ColumnProfile(column.name, *types, rows, free_text=reading.free_text, unclear=reading.unclear, **facts)


def _answers(asked: Sequence[Counted], is_essential: bool) -> Steps[list[Any] | None]:
    """What would need a forbidden copy of a database's text is left out: its shapes, spellings and parsed values."""
    outcomes = yield asked
    refused = [each for each in asked if isinstance(outcomes[each], CopyRefused)]
    if refused and not is_essential:
        return None
    results = []
    for each in asked:
        outcome = {} if each in refused and isinstance(each, Shapes | CaseVariants) else outcomes[each]
        if isinstance(outcome, CheckError):
            raise outcome
        results.append(outcome.get((), each.of_nothing))
    return results


def _value_sets(reading: ColumnReading) -> list[tuple[Expr, Sequence[Question], Callable[..., Facts]]]:
    """Each expression whose values are counted, the questions to ask, and the function that reads the answers."""
    column, type = reading.column, reading.column.type
    if type.kind == "null":
        return []
    if type.is_nested:
        sizes = [(fn.size(column.typed), [partial(Top, limit=100_000)], _size_facts)] if type.kind == "list" else []
        return [(column.text, [Buckets], _count_facts), *sizes]
    if type.kind == "duration":  # its statistics are in seconds
        return [(column.read("duration"), _FOR_NUMBERS, _ordered_facts)]
    if type != TEXT:
        return [(column.value, *_for_type(type))]
    as_text = (column.value, _FOR_FREE_TEXT if reading.free_text else _FOR_TEXT, _text_facts)
    if reading.parsed is None:
        return [as_text]
    questions, read = _for_type(reading.parsed.type)
    return [
        as_text,
        (column.value.only(reading.parsed.is_null()), _FOR_ANY, _stray_facts),
        (reading.parsed, questions, lambda known, *results: _parsed_facts(reading, known, read(known, *results))),
    ]


def _for_type(type: DataType) -> tuple[Sequence[Question], Callable[..., Facts]]:
    if type.is_number:
        return _FOR_NUMBERS, _ordered_facts
    return (_FOR_TIMES, _ordered_facts) if type.is_temporal else (_FOR_ANY, _basic_facts)


# These turn answers into facts. `known` holds the facts so far, the `rows`, and the `type` of the counted values.


def _count_facts(known: Facts, buckets: Sequence[Bucket]) -> Facts:
    return {
        "missing": known["rows"] - sum(each.rows for each in buckets),
        "distinct": sum(each.distinct for each in buckets),
        "once": sum(each.once for each in buckets),
    }


def _size_facts(known: Facts, top: Sequence[Any]) -> Facts:
    return {"lengths": {size: rows for (size,), rows in sorted(top)}}


def _basic_facts(known: Facts, buckets: Sequence[Bucket], top: Sequence[Any]) -> Facts:
    return _count_facts(known, buckets) | {
        "top": [(value, rows) for (value,), rows in top],
        "min": min((each.low for each in buckets), default=None),
        "max": max((each.high for each in buckets), default=None),
    }


def _text_facts(
    known: Facts, buckets: Sequence[Bucket], top: Sequence[Any], shapes: Any = (), spellings: Any = None
) -> Facts:
    def having(trait: Trait, without: int = 0) -> list[Bucket]:
        return [each for each in buckets if each.labels[1] & (trait | without) == trait]

    lengths: Counter[int] = Counter()
    for each in buckets:
        lengths[each.labels[0]] += each.rows
    facts = _basic_facts(known, buckets, top) | {
        "lengths": dict(sorted(lengths.items())),
        "shapes": [(shape, rows) for (shape,), rows in shapes],
        "blank": _count(having(Trait.BLANK)).rows,
        "padded": _count(having(Trait.PADDED, without=Trait.BLANK)),
        "garbled": _count(having(Trait.GARBLED)),
        "placeholders": _count(having(Trait.PLACEHOLDER)),
    }
    numerals, codes = _count(having(Trait.NUMBER)), _count(having(Trait.DIGIT, without=Trait.NUMBER))
    words = _count(having(Trait(0), without=Trait.DIGIT | Trait.BLANK | Trait.PLACEHOLDER))
    if numerals.rows and words.rows and 10 * codes.rows < min(numerals.rows, words.rows):
        facts["numerals"] = numerals
    return facts | ({"spellings": spellings} if spellings else {})


def _stray_facts(known: Facts, buckets: Sequence[Bucket], top: Sequence[Any]) -> Facts:
    return {"strays": Occurrences(_count(buckets).rows, [value for (value,), _ in top[: fn.FEW]])}


def _parsed_facts(reading: ColumnReading, known: Facts, facts: Facts) -> Facts:
    """Text that parses as numbers or dates gets their statistics, unless it looks like codes: `4110`, `WA1 1DP`."""
    strays, present = known["strays"], known["rows"] - known["missing"]
    with_digits = sum(bool(re.search(r"\d", value)) for value in strays.examples)
    if facts["min"] is None or (10 * strays.rows > present and 2 * with_digits > len(strays.examples)):
        return {"strays": Occurrences()}
    own = {key: value for key, value in facts.items() if key not in ("missing", "distinct", "once", "top")}
    placeholders = own.get("placeholders", Occurrences())
    return own | {
        "inferred_type": reading.inferred,
        "numerals": Occurrences(),
        "placeholders": placeholders if placeholders.rows else known["placeholders"],
    }


def _ordered_facts(known: Facts, buckets: Sequence[Bucket], top: Sequence[Any], *rest: Any) -> Facts:
    type = known["type"]
    if any(isinstance(end, str) for each in buckets for end in (each.low, each.high)):
        # Python has no date past the year 9999, so engines give those as text.
        as_text = [each._replace(low=str(each.low), high=str(each.high)) for each in buckets]
        ends = sorted((end for each in as_text for end in (each.low, each.high)), key=lambda end: (end.find("-"), end))
        return _basic_facts(known, as_text, top) | {"min": ends[0], "max": ends[-1]}
    facts = _basic_facts(known, buckets, top)
    if not buckets:
        return facts
    labelled = [(BinLabels(*each.labels), each) for each in buckets]
    finite = [(labels, each) for labels, each in labelled if labels.bin is not None]
    ranks: list[Ranked] = list(rest[: len(QUANTILES)])
    facts |= {
        "quantiles": {
            q: interpolated(around, q) if type.is_number else around.low
            for q, around in zip(QUANTILES, ranks, strict=True)
        },
        "histogram": [Bar(value, value, rows) for value, rows in sorted(facts["top"])]
        if facts["distinct"] <= BINS
        else _histogram(finite, type),
        "placeholders": _placeholders(finite),
    }
    if not type.is_number:
        return facts
    spread: Spread = rest[-1]
    infinities = [end for end in (facts["min"], facts["max"]) if math.isinf(end)]
    return facts | {
        "mean": _nan_to_none(sum(infinities) if infinities else spread.mean),
        "stddev": _nan_to_none(math.sqrt(spread.m2)),
        "quantiles": {q: _nan_to_none(value) for q, value in facts["quantiles"].items()},
        "zeros": sum(each.rows for labels, each in finite if labels.sign == 0),
        "negative": sum(each.rows for labels, each in finite if labels.sign < 0),
        "fractional": sum(each.rows for labels, each in finite if not labels.whole),
        "infinite": sum(each.rows for labels, each in labelled if labels.bin is None),
    }


def _histogram(finite: Sequence[tuple[BinLabels, Bucket]], type: DataType) -> list[Bar]:
    """Bars of whole numbers and of dates include their `high`."""
    low, high = min(each.low for _, each in finite), max(each.high for _, each in finite)
    whole = type.kind in ("integer", "date")
    width = bin_width(as_position(low), as_position(high), whole)
    rows: Counter[int] = Counter()
    for labels, each in finite:
        rows[int(labels.bin or 0)] += each.rows

    def edge(steps: float) -> Any:
        if type.is_temporal:
            return low + (timedelta(days=steps) if whole else timedelta(microseconds=steps))
        return low + int(steps) if whole else float(low) + steps

    last = max(rows)
    return [
        Bar(edge(i * width), high if i == last else edge((i + 1) * width - whole), rows[i]) for i in range(last + 1)
    ]


def _placeholders(finite: Sequence[tuple[BinLabels, Bucket]]) -> Occurrences:
    """Common placeholders such as -999. They count only if they lie far from the column's other values."""
    others = [each for labels, each in finite if labels.placeholder is None]
    if not others:
        return Occurrences()
    low, high = as_position(min(each.low for each in others)), as_position(max(each.high for each in others))
    rows, distinct = sum(each.rows for each in others), sum(each.distinct for each in others)
    by_day = {date: 1, datetime: 86_400e6}.get(type(others[0].low))

    def is_apart(candidate: Bucket) -> bool:
        x = as_position(candidate.low)
        gap = max(low - x, x - high)
        if by_day:
            return gap > max(3650 * by_day, min(high - low, 10 * (high - low) / distinct))
        if x < 0 <= low:
            return x < -9 or (distinct >= 10 and candidate.rows > 1 and candidate.rows > 3 * rows / distinct)
        return gap > (high - low) / (1 if candidate.rows == 1 else 3) and abs(x) > 9

    return _count([each for labels, each in finite if labels.placeholder is not None and is_apart(each)])


def as_position(value: Any) -> float:
    """The same number that `counts.position` computes in SQL."""
    if isinstance(value, date):
        return (in_utc(value) - _EPOCH) / (timedelta(microseconds=1) if isinstance(value, datetime) else timedelta(1))
    return float(value)


def _count(buckets: Iterable[Bucket]) -> Occurrences:
    ordered = sorted(buckets, key=lambda each: (-each.rows, each.low))
    examples = dict.fromkeys(value for each in ordered for value in (each.low, each.high))
    return Occurrences(sum(each.rows for each in ordered), list(examples)[: fn.FEW])


def _nan_to_none(value: float | None) -> float | None:
    return None if value != value else value
