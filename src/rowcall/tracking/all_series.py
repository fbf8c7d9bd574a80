"""All the series of a history at once, for showing and pruning it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from os.path import dirname
from typing import NamedTuple

from rowcall.base.documents import Document
from rowcall.base.errors import CheckError, SourceError
from rowcall.base.period import Period
from rowcall.base.secrets import HIDDEN
from rowcall.plan.planner import grouped
from rowcall.sources import storage
from rowcall.tracking.changes import WEEK
from rowcall.tracking.connections import TAG, UNKNOWN
from rowcall.tracking.past import Past, changes_of
from rowcall.tracking.store import RECEIPT, History, Series, StoredRun, read_runs, time_of, unsent, written_at
from rowcall.tracking.strategies.auto import Auto


class ListedRun(NamedTuple):
    run: StoredRun
    document: Document | SourceError
    series: Series | None  # None for a file that cannot be read


def read_listed(history: History, runs: Sequence[StoredRun], tags: Mapping[str, str]) -> list[ListedRun]:
    """Reads the runs, and keeps those that have all the tags. A run's connection counts as one of its tags."""
    wanted, known, found = tags.items(), dict[str, Series](), []
    runs = _in_folders_with(history, runs, {key: value for key, value in wanted if key != TAG})
    for run, document in zip(runs, read_runs(history, [run.path for run in runs]), strict=True):
        if isinstance(document, SourceError):
            found.append(ListedRun(run, document, None))
            continue
        series = history.series(document.get("tags", {}), history.connection(document) or UNKNOWN)
        if wanted <= {**series.tags, TAG: series.connection}.items():
            found.append(ListedRun(run, document, known.setdefault(series.name, series)))
    return found


def newest(listed: Sequence[ListedRun]) -> list[ListedRun]:
    """The runs that no later run of the same period and series supersedes. `listed` must be sorted."""
    last = {(item.run.period, item.run.folder): item for item in listed}
    counted = {(item.run.period, item.series or item.run.folder): item for item in listed}
    found = (item for item in counted.values() if item.series or last[item.run.period, item.run.folder] is item)
    return sorted(found, key=lambda each: (each.run.period, each.series.name if each.series else ""))


def series_in(listed: Sequence[ListedRun]) -> dict[Series, Period]:
    """Each series, with its latest period."""
    return {item.series: Period.parse(item.run.period) for item in listed if item.series}


def prune(history: History, tags: Mapping[str, str], first: Period) -> tuple[int, int]:
    """Remove runs from before a period, runs that a readable one supersedes, and old alerts. Decisions stay.

    Returns how many runs were removed, and how many old ones were kept because a gross change is still judged by them.
    """
    listed = read_listed(history, history.runs(), tags)
    known = {item.run.folder for item in listed if item.series}  # the folders that are known to have the tags
    listed = [item for item in listed if item.run.folder in known or not tags]
    recent = [item for item in newest(listed) if Period.parse(item.run.period).end > first.start]
    kept = {item.run.path for item in recent}
    needed = {path for series, latest in series_in(recent).items() for path in _still_needed(series, latest)} - kept
    removed = [item.run.path for item in listed if item.run.path not in kept and item.run.path not in needed]
    alerts = [path for series in (*series_in(listed), history.loading) for path in _old_alerts(series)]
    errors = [path for path in history.loading.files("load_errors") if time_of(written_at(path)) < first.start]
    figures = [path for series, latest in series_in(recent).items() for path in _old_statistics(series, first, latest)]
    for path in [*removed, *alerts, *figures, *([] if tags else errors)]:
        storage.delete(path)
    return len(removed), len(needed)


def _old_statistics(series: Series, first: Period, latest: Period) -> Iterator[str]:
    """The files of `monitor` from before a period, apart from those of the nine weeks that it learns from."""
    oldest = str(Period(min(first.start, latest.start - 9 * WEEK)))
    for file in storage.find(f"{series.history.folder}/statistics/{series.name}"):
        if storage.file_name(file.path).partition(".")[0] < oldest:
            yield file.path


def _still_needed(series: Series, latest: Period) -> list[str]:
    """The runs from before a gross change that is still going on. Without them, it would become the baseline."""
    past, needed = Past(series, latest.at(latest.end)), set[datetime]()
    with suppress(CheckError):  # a damaged file may be the very thing to be removed
        runs = list(takewhile(lambda run: latest.start - run.when <= WEEK, past.runs()))
        for identity, group in {key for run in runs for key, _ in changes_of(run)}:
            usual = past.reference_runs(identity, group, Auto().lookback(latest.hourly))
            needed |= {run.when for run in usual.runs if usual.gross}
    return [path for path, run in past.read.items() if run.when in needed]


def _old_alerts(series: Series) -> Iterator[str]:
    """The alerts that can be removed. A webhook's newest records what it knows, and unsent ones are still due."""
    for files in grouped(series.files("alerts"), dirname):
        waiting = unsent(files)
        for path in [path for path in files if not path.endswith(RECEIPT)][:-1]:
            if path not in waiting:
                yield from (path, path.removesuffix(".json") + RECEIPT)


def _in_folders_with(history: History, runs: Sequence[StoredRun], tags: Mapping[str, str]) -> list[StoredRun]:
    """All the runs in a folder have the same tags, so one readable run decides for its folder."""
    fits: dict[str, bool] = {}
    for run in reversed(runs) if tags else ():
        if run.folder not in fits and not isinstance(document := read_runs(history, [run.path])[0], SourceError):
            own = document.get("tags", {})
            fits[run.folder] = tags.items() <= own.items() or HIDDEN in own.values()  # see `Source.unproved`
    return [run for run in runs if fits.get(run.folder, True)]
