"""Sources that change with the date: `{date:…}` in their location, or a `date_column`."""

import re
from bisect import bisect_left
from datetime import timedelta
from fnmatch import fnmatchcase
from itertools import product
from typing import NamedTuple

from rowcall.base.errors import CheckError, SourceError
from rowcall.base.period import Period
from rowcall.base.record import Record
from rowcall.plan.expr import Expr
from rowcall.plan.table import Table
from rowcall.sources import storage
from rowcall.sources.source import Source

_DATE = re.compile(r"\{date(?::([^{}]*))?\}")
_DATED_OPTIONS = ("path", "table", "query")
_MOST_DAYS = 20 * 366
_DIGITS = {
    **dict.fromkeys(("%Y", "%G"), (4,)),
    **dict.fromkeys(("%y", "%m", "%d", "%H", "%I", "%M", "%S", "%U", "%V", "%W"), (2,)),
    **dict.fromkeys(("%-m", "%-d", "%-H", "%-I"), (1, 2)),
    "%j": (3,),
}


class Dates(NamedTuple):
    """The period that a run is about, and its source before the date is filled in."""

    period: Period
    is_given: bool
    last: Period | None  # of a backfill
    source: Source


def is_dated(source: Source) -> bool:
    return bool(source.date_column) or has_date_in_location(source)


def has_date_in_location(source: Source) -> bool:
    return any(_DATE.search(getattr(source, key) or "") for key in _DATED_OPTIONS)


def on_date(source: Source, period: Period) -> Source:
    """The source with each `{date:…}` filled in. In a path, a day stands for all of its hours."""

    def filled(key: str) -> str:
        def one(found: re.Match[str]) -> str:
            layout = found[1] or "%Y-%m-%d"
            if key == "path" and not period.hourly:
                layout = layout.replace("%H", "[0-2][0-9]").replace("%-H", "[0-9]*")
            return period.start.strftime(layout)

        return _DATE.sub(one, getattr(source, key))

    changes = {key: filled(key) for key in _DATED_OPTIONS if _DATE.search(getattr(source, key) or "")}
    return source.replace(**changes) if changes else source


def newest_day(source: Source, before: Period) -> Period | None:
    """The newest earlier day that has files at a path with `{date}` in it, within twenty years."""
    path = source.path or ""
    if not (marks := list(_DATE.finditer(path))):
        return None
    stem = path[: marks[-1].end()]
    globs = on_any_date(path)
    stems = sorted(file.path for glob in globs for file in storage.find(glob))
    day = before
    for _ in range(_MOST_DAYS if stems else 0):
        day = Period(day.start - timedelta(days=1))
        own = (on_date(source.replace(path=stem), day).path or "").removeprefix("file://")
        start = re.split(r"[*?\[]", own)[0]
        if any(
            fnmatchcase(each, f"{own}*") for each in stems[bisect_left(stems, start) :][: 1 if start == own else None]
        ):
            return day
    return None


def on_any_date(path: str) -> list[str]:
    """Globs that together match the path on every date."""

    def globs(part: str) -> list[str]:
        if part in _DIGITS:
            return ["[0-9]" * count for count in _DIGITS[part]]
        return ["[0-9A-Z]*" if part.startswith("%") else part]

    parts: list[list[str]] = []
    for index, text in enumerate(_DATE.split(path)):  # every second one is a layout
        layout = re.findall("%-?.|[^%]+", (text or "%F").replace("%F", "%Y-%m-%d"))
        parts += map(globs, layout) if index % 2 else [[text]]
    return list(map("".join, product(*parts)))


class InPeriod(Record):
    """The `where` of a derived table: the rows whose date column lies in a period, and perhaps those where it is null.

    Rows whose date is text that cannot be read are put in every period, so that none goes unchecked.
    """

    date_column: str
    period: Period
    with_nulls: bool = False
    last: Period | None = None  # for a range of periods, which starts with `period`

    def __call__(self, table: Table) -> Expr:
        try:
            column = table.column(self.date_column)
            column.must_hold("dates or timestamps", "date", "timestamp")
            when = column.read("timestamp")
        except CheckError as error:
            raise SourceError(f"date_column: {error}") from error
        inside = (when >= self.period.start) & (when < (self.last or self.period).end)
        if column.type.kind == "text":
            inside |= when.is_null() & ~column.null
        return inside | column.null if self.with_nulls else inside
