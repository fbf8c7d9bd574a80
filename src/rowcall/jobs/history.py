"""Past runs of a suite, and the trend of each metric."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import field
from datetime import date as Date
from typing import Any

from rowcall.base.documents import FORMAT, Document
from rowcall.base.errors import SourceError, SuiteError
from rowcall.base.period import Period
from rowcall.jobs.result import Reportable
from rowcall.sources import storage
from rowcall.suite.suite import Suite
from rowcall.tracking.past import entries, is_number
from rowcall.tracking.store import History, StoredRun, newest, read_runs


class Runs(Reportable):
    """Stored result documents, oldest first: the newest for each period and set of tags."""

    name: str
    runs: tuple[Document, ...]
    problems: tuple[str, ...] = ()  # the files that could not be read
    removed: int | None = field(default=None, repr=False)

    @property
    def exit_code(self) -> int:
        return 2 if self.problems else 0

    def to_dict(self) -> Document:
        extra = {"problems": list(self.problems)} if self.problems else {}
        found = {"runs": list(self.runs), "series": trends(self.runs)}
        return {"format": FORMAT, "command": "history", "name": self.name, **found, **extra}

    def text(self, width: int = 100, colour: bool = False) -> str:
        from rowcall.outputs.history import history_text

        return history_text(self.to_dict(), width, colour)

    def to_pandas(self) -> Any:
        """A row for each value of each run."""
        import pandas

        from rowcall.outputs.history import COLUMNS, records

        return pandas.DataFrame(records(self.to_dict()), columns=COLUMNS)


def history(
    suite: Suite | str | os.PathLike[str],
    *,
    history: str | os.PathLike[str] | None = None,
    first: str | Date | None = None,
    last: str | Date | None = None,
    tags: Mapping[str, object] | None = None,
    prune_before: str | Date | None = None,
) -> Runs:
    """The runs of a suite, or with `history` of a suite's name, from `first` to `last`, that have all the tags.

    `prune_before` first removes those runs of earlier dates, and every run of those tags that is superseded.
    """
    name, store, inputs = _located(suite, history)
    wanted = {key: str(value) for key, value in (tags or {}).items()}.items()
    listed, removed = store.runs(), None
    if wanted:
        listed = _with_tags(listed, wanted)
    if prune_before:
        start = Period.parse(prune_before).start
        kept = {run for run in newest(listed) if Period.parse(run.period).end > start}
        for run in listed:
            if run not in kept:
                storage.delete(run.path)
        listed, removed = sorted(kept), len(listed) - len(kept)
    since, until = (Period.parse(each) if each else None for each in (first, last))
    periods = {run: Period.parse(run.period) for run in newest(listed)}
    inside = [
        run.path
        for run, period in periods.items()
        if not (since and period.end <= since.start) and not (until and period.start >= until.end)
    ]
    found = read_runs(inside)
    runs = tuple(each for each in found if not isinstance(each, SourceError))
    return Runs(name, runs, tuple(str(each) for each in found if isinstance(each, SourceError)), removed, inputs=inputs)


def trends(runs: Iterable[Document]) -> list[Document]:
    """The points of each number, for each set of tags and group, under the name that it had last."""
    found: dict[Any, Document] = {}
    for run in runs:
        tags, seen = run.get("tags", {}), set()
        for entry in sorted(entries(run), key=lambda entry: "anomalous" not in entry):
            grouped = isinstance(entry.get("value"), dict)
            for group, value in entry["value"].items() if grouped else [(None, entry.get("value"))]:
                key = entry.get("id", entry["name"]), group, *sorted(tags.items())
                if is_number(value) and key not in seen:
                    seen.add(key)
                    series = found.setdefault(key, {"name": "", "group": group, "tags": tags, "points": []})
                    series["name"] = entry["name"]
                    series["points"].append({"date": run["date"], "value": value, **_judged(entry, group)})
    return list(found.values())


def _judged(entry: Mapping[str, Any], group: str | None) -> Document:
    """How a run judged one value."""
    if group is None:
        status, band, anomalous = entry.get("status"), entry.get("band"), entry.get("anomalous")
    else:
        status = "status" in entry and ("fail" if group in entry.get("failed_groups", ()) else "pass")
        band, anomalous = entry.get("bands", {}).get(group), group in entry.get("anomalous", ())
    return {key: value for key, value in {"status": status, "band": band, "anomalous": anomalous}.items() if value}


def _located(suite: Any, location: str | os.PathLike[str] | None) -> tuple[str, History, tuple[str, ...]]:
    from rowcall.suite.load import load_suite

    if not isinstance(suite, Suite) and location and not os.path.isfile(suite):
        return str(suite), History(os.fspath(location), str(suite)), ()
    loaded = suite if isinstance(suite, Suite) else load_suite(suite)
    if not (folder := os.fspath(location) if location else loaded.history):
        raise SuiteError(f'{loaded.file or "the suite"} has no "history" key: add one, or pass --history')
    inputs = filter(None, [loaded.file, loaded.data.path if loaded.data else None])
    return loaded.name, History(folder, loaded.name), tuple(inputs)


def _with_tags(runs: list[StoredRun], wanted: Any) -> list[StoredRun]:
    """A series has one set of tags, so one readable run tells them."""
    fits: dict[str, bool] = {}
    for run in reversed(runs):
        if run.series not in fits and not isinstance(document := read_runs([run.path])[0], SourceError):
            fits[run.series] = wanted <= document.get("tags", {}).items()
    return [run for run in runs if fits.get(run.series, True)]
