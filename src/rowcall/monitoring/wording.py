"""A cause as a finding: in plain words, with its figures and the points of its chart."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rowcall.base.documents import Document
from rowcall.base.wording import listing, percent, plural, rounded, show
from rowcall.monitoring.causes import Cause
from rowcall.monitoring.measures import ROWS, is_placeholder
from rowcall.monitoring.statistics import Array, Digest, Segment, Statistics
from rowcall.monitoring.window import Window
from rowcall.segments import failures as search
from rowcall.segments.conditions import Term
from rowcall.sparksql.quoting import column_name, constant

_CHART_PERIODS = 35

# For each share: the finding's `what`, and what the counted values are.
_SHARES = {
    "nulls": ("nulls", "null"),
    "lone nulls": ("nulls", "null though {limit} is not,"),
    "zeros": ("zeros", "0"),
    "negatives": ("sign", "negative"),
    "placeholders": ("placeholders", "a placeholder{example}"),
    "minus ones": ("placeholders", "-1"),
    "above": ("scale", "above {number}"),
    "below": ("scale", "below {number}"),
    "tiny": ("scale", "smaller than {number}"),
    "rounded": ("precision", "{rounding}"),
    "padded": ("shape", "padded with spaces"),
    "not ascii": ("shape", "text with characters outside ASCII"),
    "no lower case": ("shape", "written without lower-case letters"),
    "no upper case": ("shape", "written without capitals"),
    "respelt": ("shape", "a known value in other letters or with spaces"),
    "cut": ("shape", "a known value that is cut short"),
    "short": ("shape", "shorter than {characters}"),
    "long": ("shape", "longer than {characters}"),
}
_FIGURES = {
    "rows": "The number of rows",
    "hours": "The number of rows in those hours",
    "size": "The typical size (the geometric mean)",
    "length": "The average length",
}
_OPPOSITES = {
    "negatives": "positive",
    "rounded": "not {rounding}",
    "no lower case": "written with lower-case letters",
    "no upper case": "written with capitals",
}


def finding(window: Window, cause: Cause) -> Document:
    lead, statistics = cause.lead, window.statistics
    measure, values = lead.series.measure, _shown_values(window, cause)
    if is_opposite := _is_opposite(window, cause):
        values = 1 - values
    known = values[:-1][lead.like[:-1] & ~np.isnan(values[:-1])]
    if len(known) < 3 and window.whole[lead.position] >= 0:  # a segment that was measured only on odd days
        known = window.grid.level[window.whole[lead.position], :-1][lead.like[:-1]]
        known = 1 - known if is_opposite else known
    ordered = np.sort(known[~np.isnan(known)]).tolist() or [lead.usual]
    value, expected = float(values[-1]), [ordered[len(ordered) // 20], ordered[-1 - len(ordered) // 20]]
    what, message = _words(window, cause, value, expected, window.grid.rows[_positions(window, cause), -1].sum())
    columns = cause.columns or tuple(dict.fromkeys(segment.column for segment in cause.segments))
    found: Document = {"what": what, "columns": list(columns or filter(None, [measure.column]))}
    if cause.segments:
        found |= _condition(cause.segments, statistics)
    message = message.replace("{where}", f" where {found.get('where', found['summary'])}" if cause.segments else "", 1)
    if measure.what == "size" and statistics.private.intersection(columns):
        found |= {"value": None, "expected": None}
    else:
        trend = [[str(period), _short(each)] for period, each in zip(window.periods, values.tolist(), strict=True)]
        found |= {"value": _short(value), "expected": list(map(_short, expected)), "trend": trend[-_CHART_PERIODS:]}
        found["figure"] = _FIGURES.get(measure.what, "The share of such rows")
    return found | {"since": str(window.periods[lead.start]), "message": message}


def narrowed(window: Window, cause: Cause, part: search.Segment) -> Document:
    """The keys of a finding that change when all of it lies in a smaller segment. Its figures stay the wider one's."""
    lead, where = cause.lead, part.condition.sql
    if lead.series.measure.what == "size":
        total = (window.grid.level[lead.position, -1] - lead.usual) * window.grid.rows[lead.position, -1]
        message = _scaled(cause.columns, math.exp(min(max(total / part.rows, -40), 40)))
    else:
        values = window.grid.level[lead.position][lead.like]
        usual = [0.0, 0.0] if np.isnan(values).all() else [float(np.nanmin(values)), float(np.nanmax(values))]
        message = _words(window, cause, part.failed / part.rows, usual, part.rows)[1]
    return {
        "where": where,
        "summary": part.condition.summary(),
        "message": message.replace("{where}", f" where {where}"),
    }


def _is_opposite(window: Window, cause: Cause) -> bool:
    """Whether most rows used to be counted and now fewer are, so that the exceptions are the news."""
    lead = cause.lead
    return lead.series.measure.what in _OPPOSITES and lead.usual > max(0.5, window.grid.level[lead.position, -1])


def _scaled(columns: Sequence[str], factor: float) -> str:
    verb, whose = ("is", "its") if len(columns) == 1 else ("are", "their")
    return f"{listing(columns, most=5)} {verb} about {_times(factor)} {whose} usual size{{where}}"


def _short(value: float) -> float | None:
    return None if math.isnan(value) else int(value) if float(value).is_integer() else rounded(value, 4)


def _positions(window: Window, cause: Cause) -> list[int]:
    """Of the lead's measure in each of the cause's segments."""
    measure = cause.lead.series.measure
    return [window.statistics.position(measure, each) for each in cause.segments] or [cause.lead.position]


def _shown_values(window: Window, cause: Cause) -> Array:
    """The series in the unit that a person would use: rows, a share, or a typical size or length."""
    level, what = window.grid.level[cause.lead.position], cause.lead.series.measure.what
    positions = _positions(window, cause)
    if cause.lead.position == 0:
        return window.total
    if what in ("rows", "hours"):
        return np.round(window.grid.level[positions].sum(axis=0) * window.total)
    if len(positions) > 1 and window.grid.is_share[cause.lead.position]:
        levels, rows = window.grid.level[positions], window.grid.rows[positions]
        return np.nansum(levels * rows, axis=0) / np.nansum(rows * ~np.isnan(levels), axis=0)
    return np.exp(level) if what == "size" else np.exp(level) - 0.5 if what == "length" else level


def _condition(segments: Sequence[Segment], statistics: Statistics) -> Document:
    """`where` and `summary`, as a check's segments have them. There is no `where` for a private value or a digest."""
    name, values = segments[0].column, sorted((segment.value for segment in segments), key=str)
    term = Term(name, "equal", values[0], is_category=statistics.may_list(name))
    if len(values) == 1:
        where, summary = term.sql, term.summary()
    else:
        where = f"{column_name(name)} in ({', '.join(map(constant, values))})"
        summary = where if statistics.may_list(name) else f"{column_name(name)} has one of {len(values)} values"
    is_hidden = statistics.hides_segments or any(type(each) is Digest for each in values)
    return {"summary": summary} if is_hidden else {"where": where, "summary": summary}


def _words(window: Window, cause: Cause, value: float, expected: Sequence[float], rows: float) -> tuple[str, str]:
    """The finding's `what`, and its message, with `{where}` in the place of its segment."""
    lead = cause.lead
    what, column, limit = lead.series.measure
    names, verb = listing(cause.columns, most=5), "is" if len(cause.columns) == 1 else "are"
    usually = _range(expected, lambda each: f"{each:,.0f}")
    if what == "rows":
        return "volume", f"{_there_are(value)}{{where}}; usually {usually}"
    if what == "hours":
        return "hours", f"{_there_are(value)} from {limit[0]:02}:00 to {limit[1]:02}:59 by {column}; usually {usually}"
    if what == "size":
        return "scale", _scaled(
            cause.columns, math.exp(min(max(window.grid.level[lead.position, -1] - lead.usual, -700), 700))
        )
    if what == "length":
        usually = _range(expected, lambda each: f"{each:.1f}")
        return "shape", f"{names} {verb} {value:.1f} characters long on average{{where}}; usually {usually}"
    count, usually = _count(value, rows), _usual_shares(expected)
    if what == "repeats":
        copies = "is a copy of another row" if round(value * rows) == 1 else "are copies of other rows"
        return "repeats", f"{count}{{where}} {copies}; usually {usually}"
    if what == "new values":
        return "category", f"{column} has {_new_values(window, column)} in {count}{_vanished(window, cause)}"
    if what == "lone nulls" and len(cause.columns) > 1:
        limit = "a column that usually goes with it"
    kind, words = _SHARES[what]
    words = _OPPOSITES[what] if _is_opposite(window, cause) else words
    is_number = isinstance(limit, int | float)
    words = words.format(
        limit=limit,
        number=is_number and f"{limit:,.15g}",
        characters=is_number and plural(limit, "character"),
        rounding=what == "rounded" and _rounding(limit),
        example=_example(window, column),
    )
    return kind, f"{names} {verb} {words} in {count}{{where}}; usually {usually}"


def _count(share: float, rows: float) -> str:
    return f"{share * rows:,.0f} of {plural(int(rows), 'row')} ({percent(round(share, 9))})"


def _usual_shares(ends: Sequence[float]) -> str:
    return "none" if not ends[1] else "all" if ends[0] == 1 else _range(ends, lambda each: percent(round(each, 9)))


def _there_are(rows: float) -> str:
    return "there are no rows" if not rows else f"there {'is' if rows == 1 else 'are'} {plural(int(rows), 'row')}"


def _range(ends: Sequence[float], written: Any) -> str:
    return " to ".join(dict.fromkeys(map(written, ends)))


def _times(factor: float) -> str:
    """`100 times`, `1/100 of`. A factor near a power of ten is given as that, since a change of unit is likely."""
    size = max(factor, 1 / factor)
    tens = 10 ** round(math.log10(size))
    words = f"{tens if tens > 1 and 0.72 < size / tens < 1.4 else float(f'{size:.2g}'):,.15g}"
    return f"{words} times" if factor > 1 else f"1/{words} of" if size >= 3 else f"{factor:.0%} of"


def _rounding(decimals: int) -> str:
    if decimals > 0:
        return f"rounded to {plural(decimals, 'decimal')}"
    return "a whole number" if decimals == 0 else f"a multiple of {10**-decimals:,}"


def _arrivals(window: Window, column: str) -> list[Any]:
    """The values of a column that are new in the last period, the most common first."""
    positions = sorted(window.new_values.get(column, ()), key=lambda i: -np.nan_to_num(window.grid.level[i, -1]))
    segments = [window.series[i].segment for i in positions if window.grid.level[i, -1] > 0]
    return [segment.value for segment in segments if segment]


def _new_values(window: Window, column: str) -> str:
    values = _arrivals(window, column)
    words = "a new value" if len(values) == 1 else "new values"
    return f"{words} ({listing(map(show, values), most=3)})" if window.statistics.may_list(column) else words


def _example(window: Window, column: str) -> str:
    values = _arrivals(window, column) if window.statistics.may_list(column) else []
    return next((f" such as {show(value)}" for value in values if is_placeholder(value)), "")


def _vanished(window: Window, cause: Cause) -> str:
    gone = [
        s.series.segment for s in cause.others if s.series.measure == ROWS and not window.grid.level[s.position, -1]
    ]
    if not gone or not window.statistics.may_list(cause.columns[0]):
        return ""
    return f", and no longer has {listing((show(each.value) for each in gone if each), 'or', most=3)}"
