"""Counts outcomes for each identifier over dated folders. It is a suite of grouped metrics."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date as Date
from decimal import Decimal
from itertools import islice
from typing import Any, Literal, Unpack

from rowcall.base.documents import FORMAT, Document, plain
from rowcall.base.errors import CheckError, MissingData, SourceError
from rowcall.base.keywords import keyword_options
from rowcall.base.options import convert
from rowcall.base.period import Period
from rowcall.base.values import parse_value
from rowcall.jobs.api import check_job
from rowcall.jobs.check import run_job
from rowcall.jobs.options import ReadOptions
from rowcall.jobs.result import Reportable
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.groups import sorted_groups
from rowcall.kinds.core.metric import Metric
from rowcall.kinds.table import RowCount
from rowcall.plan.aggregates import Aggregate, Count, Group
from rowcall.plan.constants import compare
from rowcall.plan.expr import Function, any_true
from rowcall.plan.types import BOOLEAN
from rowcall.sources import storage
from rowcall.sources.files import is_data
from rowcall.sources.source import Source
from rowcall.sources.table_formats import table_around
from rowcall.suite.find_project import connected
from rowcall.suite.suite import Suite

_LIMIT = {"s": Decimal(3), "ms": Decimal(3000)}
_FILES_OF_A_DAY = {
    "daily": re.compile(r"[^/]+\.parquet", re.I),
    "hourly": re.compile(r"[0-2]?[0-9]/[^/]+\.parquet", re.I),
}
_contains = Function("contains", BOOLEAN)  # contains(text, part), in which case matters


class _OutcomeCount(Metric, listed=False):
    """The number of rows whose response holds one of the words, and whose latency is over or under a limit."""

    response: str
    words: tuple[str, ...]
    latency: str
    side: str
    limit: Decimal
    reveals = "never"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        has_word = any_true(_contains(data.column(self.response).text, word) for word in self.words)
        return [Count(where=has_word & compare(data.number(self.latency), self.side, self.limit))]


class Tally(Reportable):
    """The counts for each identifier."""

    columns: tuple[str, ...]
    """The names of the columns, starting with the identifier."""
    rows: tuple[tuple[Any, ...], ...]
    """A row for each identifier, with a value for each of `columns`."""
    missing_days: tuple[str, ...]
    """The days that have no files."""
    file_name: str
    """The name that `save` gives the report."""

    def to_dict(self) -> Document:
        found = {"columns": self.columns, "rows": self.rows, "missing_days": self.missing_days}
        return {"format": FORMAT, "command": "tally", **plain(found)}

    def text(self, width: int = 100, colour: bool = False) -> str:
        from rowcall.outputs.reports import render

        return render(self.to_dict(), "spreadsheet").rstrip()

    def save(self, folder: str | os.PathLike[str], *, force: bool = False) -> str:
        """Write the CSV report into a folder on any storage, and give its location."""
        location = f"{os.path.expanduser(folder).rstrip('/')}/{self.file_name}"
        self.report(location, force=force)
        return location


@keyword_options
def tally(
    path: str | os.PathLike[str],
    name: str,
    first: str | Date,
    last: str | Date | None = None,
    *,
    type: Literal["daily", "hourly"] = "daily",
    ids: str | int | Iterable[str | int] = (),
    id_column: str = "identifier",
    response_column: str = "response",
    latency_column: str = "latency",
    latency_unit: Literal["s", "ms"] = "s",
    counts: Mapping[str, str] | None = None,
    **options: Unpack[ReadOptions],
) -> Tally:
    """Count the rows of `{path}/{name}/YYYY/MM/DD[/HH]/*.parquet` for each identifier, from `first` to `last`.

    Args:
        last: By default, today.
        type: `hourly` where each day has a folder for each hour.
        ids: The identifiers to report. By default, all.
        id_column: The column of identifiers.
        response_column: The column that says `Success`, `Not_full_data` or `Failure`.
        latency_column: The column of response times.
        latency_unit: The unit of those times.
        counts: Counts in place of the usual three: a Spark SQL condition for each name.
    """
    wanted = tuple(dict.fromkeys(convert(ids, tuple[str, ...], "ids")))
    folder = f"{os.path.expanduser(path).rstrip('/')}/{name}"
    folder = connected(Source(folder), options.get("env")).path or folder
    days = list(Period(Period.parse(first).start.replace(hour=0)).through(Period.parse(last or "today")))
    type = convert(type, Literal["daily", "hourly"], "type")
    found = {day: _files(folder, day, type) for day in days}
    if not any(found.values()):
        raise MissingData(f"{folder} has no {type} Parquet files from {days[0]} to {days[-1]}")

    limit = _LIMIT[convert(latency_unit, Literal["s", "ms"], "latency_unit")]
    slow = _OutcomeCount(response_column, ("Success", "Not_full_data"), latency_column, ">", limit)
    failed = _OutcomeCount(response_column, ("Failure",), latency_column, "<", limit)
    usual = {"column_1_all": RowCount(), "column_2_ok_more_3sec": slow, "column_3_fail_low_3sec": failed}
    own = [Check(RowCount(), title, where=predicate, by=(id_column,)) for title, predicate in (counts or {}).items()]
    asked = own or [Check(kind, title, by=(id_column,)) for title, kind in usual.items()]
    metrics = (Check(RowCount(), "rows", by=(id_column,)), *asked)
    source = Source(folder, format="parquet", files=tuple(file for files in found.values() for file in files))
    options["show_values"] = True  # the identifiers are what the report is for
    result = run_job(check_job(Suite(name, source, metrics=metrics), **options))
    if result.message:
        raise SourceError(result.message)
    if broken := next((metric for metric in result.metrics if metric.value is None), None):
        raise CheckError(f"{broken.name}: {broken.message}")

    all_groups, *counted = (metric.groups or {} for metric in result.metrics)
    if result.metrics[0].groups is None:
        raise CheckError(f"{id_column} is private, and the report would list its values")
    keys = [_group_of(typed, all_groups) for typed in wanted] or list(all_groups)
    rows = tuple((key[0], *(groups.get(key, 0) for groups in counted)) for key in sorted_groups(set(keys)))
    missing = tuple(str(day) for day, files in found.items() if not files)
    file_name = f"{re.sub(r'[^-.0-9A-Za-z]', '_', name)}_{days[0]}_{days[-1]}.csv"
    return Tally(("identifier", *(check.title for check in asked)), rows, missing, file_name)


def _group_of(typed: str, groups: Mapping[Group, Any]) -> Group:
    """The group for an identifier that the user typed. It is read as a number unless the column holds text."""
    numbered = not any(isinstance(key, str) for (key,) in islice(groups, 2))
    return (number,) if numbered and isinstance(number := parse_value(typed), Decimal) else (typed,)


def _files(folder: str, day: Period, type: str) -> list[storage.File]:
    inside = day.start.strftime("/%Y/%m/%d")
    location, wanted = folder + inside, _FILES_OF_A_DAY[type].fullmatch
    files = storage.find(location)
    if table := table_around(location, files):
        raise table.refused()
    return [file for file in files if wanted(file.path.rpartition(f"{inside}/")[2]) and is_data(file, location)]
