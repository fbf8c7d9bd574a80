"""The figures that `monitor` takes of each column. Each is a count or a sum, so any engine or server can give it."""

import math
import operator
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from rowcall.base import suspicious_values
from rowcall.base.errors import CheckError
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Count, Sum
from rowcall.plan.column import Column
from rowcall.plan.expr import FALSE, Expr, any_true
from rowcall.plan.types import DOUBLE


class Measure(NamedTuple):
    """`what` says which rows are counted, or what is added up. `limit` is any constant that this needs."""

    what: str
    column: str = ""
    limit: Any = None


ROWS = Measure("rows")
REPEATS = Measure("repeats")  # the rows that are a copy of an earlier one
COPIED = Measure("copied")  # the distinct rows that have a copy. Fifty equal bookings of one group count once
PICKED = Measure("picked")  # 1 for each segment that is watched. Of other values, only the rows are counted
BY_SEGMENT = ("nulls", "zeros", "negatives", "size")  # the others are split by segment only when they are odd
ONE_ROW = 0.02  # a single row can be a finding if it is more than this share of its period
EXTREMES = ("above", "below", "tiny")  # counts of numbers far outside the usual range
SUMS = ("size", "length")  # of the logarithms of numbers' sizes, and of texts' lengths. All others are counts

_CALENDAR = (
    r"(.*_)?(year|yr|quarter|qtr|month|mon|week|wk|weeknum|day|[wmy]day|do[wmy]|weekday|weekend|season|holiday|date"
    r"|dt)(_(of_\w+|num|number|no|name|key|id))?|day_?of_?\w+"
)
_YEAR = r"(?!.*(day|week|month)_?of)(.*_)?(year|yr)(_of_\w+)?"
_IDENTIFIER = r"(.*_)?(id|key|uuid|guid|no|num|number|seq|sequence|code|zip|zipcode|postcode|sku)"
_SIZES = tuple(float(number) for number in suspicious_values.NUMBERS if number > 1000)  # of either sign
_NEGATIVES = (-99.0, -99.9, -99.99, -999.0, -999.9, -32768.0)
_WORDS = ("", " ", *sorted({form(w) for w in suspicious_values.WORDS for form in (str, str.upper, str.title)}), "NaN")
_HUGE = 1e300
_ENOUGH_VALUES = 20  # of a sample, to set a limit by


def least_share(what: Any, usual: Any) -> Any:
    """The share of a table's rows that a finding must be about, for one series or for an array of them.

    Where both signs are common, a change of sign shows only in the few numbers that fall far below the usual range.
    """
    return np.where((what == "below") & (usual < 0.0003), 0.0007, 0.004)


def is_calendar(name: str, sample: Sequence[Any]) -> bool:
    """Whether the name says that the column follows the date, as `month` does. A new value is then no news.

    A column with many years in a few weeks of rows, such as a year of birth, does not follow the date.
    """
    has_many_years = bool(re.fullmatch(_YEAR, _words(name))) and len(set(sample)) > 10
    return bool(re.fullmatch(_CALENDAR, _words(name))) and not has_many_years


def is_placeholder(value: Any) -> bool:
    return value in _WORDS if isinstance(value, str) else abs(value) in (999, *_SIZES) or value in _NEGATIVES


def is_identifier(name: str) -> bool:
    return bool(re.fullmatch(_IDENTIFIER, _words(name)))


def plain_spelling(value: Any) -> Any:
    return value.strip().casefold() if isinstance(value, str) else value


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+", "_", name).lower().strip("_")


def values_of(column: Column) -> Expr:
    """The column's values. In CSV, numbers with a few stray words among them are still read as numbers."""
    if column.typeless and column.type.kind == "text" and column.likely.is_number:
        with suppress(CheckError):
            return column.read("number")
    return column.value


def measures_for(column: Column, sample: Sequence[Any], is_private: bool) -> Iterator[Measure]:
    """What to watch in a column. Limits come from a `sample` of its values, so a private column gets none."""
    type, name = values_of(column).type, column.name
    wanted = str if type.kind == "text" else int | float | Decimal  # an earlier period may have had another type
    follows_date = is_calendar(name, sample)
    sample = [] if is_private else [value for value in sample if isinstance(value, wanted)]
    yield Measure("nulls", name)
    if type.is_number:
        yield from (Measure(what, name) for what in ("zeros", "negatives", "placeholders"))
        yield from [Measure("minus ones", name)] * any(x < 0 for x in sample)
        if not follows_date:
            yield Measure("size", name)
            yield from [Measure("rounded", name, 0)] * (type.kind == "float" or type.scale > 0)
            if not (is_identifier(name) or _is_counter(sample)):
                yield from _number_limits(name, [float(x) for x in sample if x and abs(x) < _HUGE], type.bits == 32)
    elif type.kind == "text":
        yield from (Measure(what, name) for what in ("placeholders", "padded", "not ascii"))
        if not follows_date:
            yield from (Measure(what, name) for what in ("no lower case", "no upper case", "length"))
            if len(lengths := sorted(len(text) for text in sample if text not in _WORDS)) >= _ENOUGH_VALUES:
                rare = len(lengths) // 1000
                yield Measure("short", name, lengths[rare])
                if 2 * len(set(sample)) < len(sample):  # a serial number gains a digit now and then
                    yield Measure("long", name, lengths[-1 - rare])
    elif type.is_temporal:
        yield Measure("placeholders", name)


def _is_counter(sample: Sequence[Any]) -> bool:
    """Whether the numbers grow from row to row, or are whole and nearly all different. They would outgrow any limit."""
    rises, falls = (sum(map(compare, sample, sample[1:])) for compare in (operator.lt, operator.gt))
    is_unique = len(sample) > 100 and type(sample[0]) is int and len(set(sample)) > 0.98 * len(sample)
    return rises > 10 * falls + 5 or is_unique


def _number_limits(name: str, values: Sequence[float], is_single: bool) -> Iterator[Measure]:
    """Counts of values far outside the usual range, which show a fault in too few rows to move the average."""
    if len(values) < _ENOUGH_VALUES:
        return
    ordered, rare = sorted(values), len(values) // 200
    low, high, sizes = ordered[rare], ordered[-1 - rare], sorted(map(abs, values))
    if high > 0:  # where both signs are common, as in temperatures, twice the highest is not far
        yield Measure("above", name, float(f"{(4 if low < -1 else 2) * high:.2g}"))
    if low < 0:
        yield Measure("below", name, float(f"{1.5 * low:.2g}"))
    if sizes[rare] > sizes[len(sizes) // 2] / 40:  # other numbers, such as angles, come as near to 0 as they like
        yield Measure("tiny", name, float(f"{sizes[rare] / 3:.2g}"))
    digits = sorted(map(_decimals, values[:: len(values) // 100 + 1]))
    fewer = min(digits[len(digits) // 2] - 1, 4)
    if fewer and abs(ordered[len(ordered) // 2]) * 10.0**fewer < (1e4 if is_single else 1e9):
        yield Measure("rounded", name, fewer)


def _decimals(x: float) -> int:
    """A number that was once stored in 32 bits, such as 11.229999, has those of its first six digits."""
    text = short if math.isclose(float(short := f"{x:.6g}"), x, rel_tol=2e-7) else f"{x:.12g}"
    return -int(Decimal(text).normalize().as_tuple().exponent)


def aggregate_for(measure: Measure, column: Column, other: Column | None = None) -> Aggregate | None:
    """None if the column's type has changed, and no longer suits the measure. `other` is for `lone nulls`."""
    value, limit = values_of(column), measure.limit
    if measure.what == "nulls":
        return Count(where=column.missing)
    if measure.what == "lone nulls":
        return Count(where=column.missing & ~other.missing) if other else None
    if value.type.is_number:
        with_nan = column.typed if column.type.is_number else value  # no test counts NaN, and the SQL is much shorter
        return _of_numbers(measure.what, column, with_nan.cast(DOUBLE), limit)
    if value.type.kind == "text":
        return _of_text(measure.what, value, limit)
    if value.type.is_temporal and measure.what == "placeholders":
        when = column.read("timestamp")
        is_epoch = (when >= datetime(1970, 1, 1)) & (when < datetime(1970, 1, 2))
        return Count(where=(when < datetime(1901, 1, 2)) | is_epoch | (when >= datetime(2099, 12, 31)))
    return None


def _of_numbers(what: str, column: Column, x: Expr, limit: Any) -> Aggregate | None:
    size = fn.absolute(x)
    is_ordinary = (size > 0.0) & (size < _HUGE)
    match what:
        case "size":
            return Sum(fn.ln(size.only(is_ordinary)))
        case "zeros":
            return Count(where=x.eq(0.0))
        case "negatives":
            return Count(where=x < 0.0)
        case "minus ones":
            return Count(where=x.eq(-1.0))
        case "placeholders":
            is_word = x.is_null() & ~column.missing if column.type.kind == "text" else FALSE
            sizes = _SIZES if is_identifier(column.name) else (999.0, *_SIZES)
            is_listed = any_true([*map(size.eq, sizes), *map(x.eq, _NEGATIVES), size.eq(math.inf)])
            return Count(where=fn.choose(is_listed, size > 90.0, FALSE) | is_word)
        case "above":
            return Count(where=(x > float(limit)) & (x < _HUGE))
        case "below":
            return Count(where=x < float(limit))
        case "tiny":
            return Count(where=(size > 0.0) & (size < float(limit)))
        case "rounded":  # to `limit` decimals
            shifted = size.only(is_ordinary) * math.pow(10, limit)
            return Count(where=(shifted > 0.5) & (fn.absolute(shifted - fn.floor(shifted + 0.5)) < 1e-3))
    return None


def _of_text(what: str, text: Expr, limit: Any) -> Aggregate | None:
    """Case is tested only for A to Z, on which every database agrees."""
    match what:
        case "length":
            return Sum(fn.length(text))
        case "placeholders":
            return Count(where=text.is_in(_WORDS))
        case "padded":
            return Count(where=fn.length(fn.trim(text)) < fn.length(text))
        case "not ascii":
            return Count(where=fn.length(text) < fn.byte_length(text))
        case "no lower case":
            return Count(where=fn.fits(text, "[^a-z]*"))
        case "no upper case":
            return Count(where=fn.fits(text, "[^A-Z]*"))
        case "short":
            return Count(where=fn.length(text) < int(limit))
        case "long":
            return Count(where=fn.length(text) > int(limit))
    return None
