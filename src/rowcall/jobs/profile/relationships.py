"""Finds keys, duplicates and correlations. The first rows rule most candidates out; the rest are tested in full."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice
from typing import Any, NamedTuple

from rowcall.base.errors import CheckError
from rowcall.jobs.profile.column import ColumnProfile
from rowcall.kinds.numbers import Correlation
from rowcall.plan.aggregates import CoMoments
from rowcall.plan.column import Column
from rowcall.plan.steps import Steps, ask, together
from rowcall.plan.types import DataType
from rowcall.plan.value_counts import Repeats

STRONG = 0.9
_PROMISING = 0.8
_MOST_PAIRS = 20
_KEY_COLUMNS = {2: 30, 3: 12}  # how many columns are tried for keys of each size
_KEYS_TESTED = 3
_SCREENING_COLUMNS = 20


class ProfiledColumn(NamedTuple):
    """A column, its profile, and its values in the table's first rows."""

    column: Column
    profile: ColumnProfile
    first: Sequence[Any]


class Correlated(NamedTuple):
    columns: tuple[str, str]
    value: float


def could_be_key(profile: ColumnProfile) -> bool:
    """Measurements and free text are unique only by chance."""
    type = profile.type
    # pandas writes 7 as 7.0 beside nulls.
    is_whole = not (profile.fractional or profile.hidden) if _has_point(type) else type.is_number
    suits = is_whole or type.kind in ("text", "binary") or type.is_temporal
    return suits and not profile.in_list and not profile.free_text


def _has_point(type: DataType) -> bool:
    return type.is_number and not (type.is_exact and not type.scale)


def keys_and_duplicates(profiled: Sequence[ProfiledColumn], rows: int) -> Steps[tuple[list[tuple[str, ...]], int, int]]:
    """The candidate keys, the number of rows that equal another, and that number without each first occurrence."""
    if rows < 2:
        return [], 0, 0
    usable = [each for each in profiled if could_be_key(each.profile) and not each.profile.missing]
    if keys := [(each.profile.name,) for each in usable if each.profile.is_unique]:
        return list(keys), 0, 0
    for key in islice(_composite_keys(usable, rows), _KEYS_TESTED):
        (repeats,) = yield from ask(Repeats(tuple(each.column.value for each in key)))
        if not repeats.rows:
            return [tuple(each.profile.name for each in key)], 0, 0
    top_level = [each for each in profiled if each.profile.top_level]
    if not top_level or any(each.profile.is_unique for each in top_level):
        return [], 0, 0
    if len(top_level) > 2 * _SCREENING_COLUMNS:
        # Rows that differ in their most varied columns are not duplicates, and that is much cheaper to test.
        most_varied = sorted(top_level, key=lambda each: -each.profile.distinct)[:_SCREENING_COLUMNS]
        (repeats,) = yield from ask(Repeats(tuple(each.column.value for each in most_varied)))
        if not repeats.rows:
            return [], 0, 0
    (repeats,) = yield from ask(Repeats(tuple(each.column.value for each in top_level)))
    return [], repeats.rows, repeats.rows - repeats.keys


def _composite_keys(usable: Sequence[ProfiledColumn], rows: int) -> Iterator[tuple[ProfiledColumn, ...]]:
    """Possible keys of several columns. Those with the fewest combinations come first, as the least due to chance.

    Whole numbers that are written with a point are more often amounts than parts of a key, so they come last.
    """
    varied = [each for each in usable if each.profile.distinct > 1]
    with_point = {index for index, each in enumerate(varied) if _has_point(each.profile.type)}
    for size, most in _KEY_COLUMNS.items():
        capacity = {
            indexes: math.prod(varied[index].profile.distinct for index in indexes)
            for indexes in combinations(range(min(most, len(varied))), size)
        }
        for indexes in sorted(capacity, key=lambda each: (not with_point.isdisjoint(each), capacity[each])):
            key = tuple(varied[index] for index in indexes)
            is_unlikely_by_chance = rows <= capacity[indexes] < rows * rows / 4 or capacity[indexes] == rows
            if is_unlikely_by_chance and len(set(zip(*(each.first for each in key), strict=True))) == len(key[0].first):
                yield key


def correlations(profiled: Sequence[ProfiledColumn]) -> Steps[list[Correlated]]:
    """The strongest correlations between numbers, strongest first."""
    numbers = {
        each.profile.name: each
        for each in profiled
        if each.profile.type.is_number and each.profile.distinct > 2
        if not (each.profile.in_list or each.profile.infinite or each.profile.hidden)
    }
    if len(numbers) < 2:
        return []
    pairs = _promising_pairs({name: each.first for name, each in numbers.items()})
    found = yield from together(_correlation(numbers[x].column, numbers[y].column) for x, y in pairs)
    strong = [Correlated(pair, value) for pair, value in zip(pairs, found, strict=True) if abs(value) >= STRONG]
    return sorted(strong, key=lambda each: -round(abs(each.value), 9))


def _correlation(x: Column, y: Column) -> Steps[float]:
    try:
        (moments,) = yield from ask(CoMoments(x.value, y.value))
    except CheckError:  # numbers too large to square
        return 0.0
    return Correlation((x.name, y.name)).value(moments) or 0.0


def _promising_pairs(first: Mapping[str, Sequence[Any]]) -> list[tuple[str, str]]:
    import numpy as np

    names, values = list(first), np.array(list(first.values()), dtype=float)
    present = np.isfinite(values).astype(float)
    with np.errstate(all="ignore"):
        x = np.nan_to_num(values)
        x = (x - x.sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True).clip(1)) * present
        n, sums = present @ present.T, x @ present.T  # over the rows where both columns have a value
        spread = (x * x) @ present.T - sums * sums / n
        strength = np.abs(x @ x.T - sums * sums.T / n) / np.sqrt(spread * spread.T)
    strength = np.triu(np.where((n >= 10) & np.isfinite(strength), strength, 0), 1)
    left, right = np.nonzero(strength >= _PROMISING)
    best = np.argsort(-strength[left, right], kind="stable")[:_MOST_PAIRS]
    return [(names[left[i]], names[right[i]]) for i in best]
