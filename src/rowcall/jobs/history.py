"""Past runs of a suite, and the trend of each metric."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import field
from datetime import date as Date
from typing import Any

from rowcall.base.documents import FORMAT, Document
from rowcall.base.errors import RowcallError, SourceError, SuiteError
from rowcall.base.period import Period
from rowcall.jobs.check_job import former_identities
from rowcall.jobs.result import Reportable
from rowcall.sources import storage
from rowcall.suite.find_project import find_project, project_of
from rowcall.suite.load import is_inline, read_suite
from rowcall.suite.project import Project
from rowcall.suite.project_suites import no_such_suite, project_suites
from rowcall.suite.suite import Suite, environment_history
from rowcall.tracking.all_series import ListedRun, newest, prune, read_listed, series_in
from rowcall.tracking.connections import TAG
from rowcall.tracking.decisions import read_decision
from rowcall.tracking.past import entries, is_number
from rowcall.tracking.store import History


class Runs(Reportable):
    """Stored result documents, oldest first: the newest for each period, set of tags and connection."""

    name: str
    """The suite's name."""
    runs: tuple[Document, ...]
    """The result documents."""
    problems: tuple[str, ...] = ()
    """The files that could not be read."""
    decisions: tuple[Document, ...] = ()
    """What was accepted or snoozed, oldest first."""
    removed: int | None = field(default=None, repr=False)
    kept: int = field(default=0, repr=False)  # old runs that pruning left, as a failing check is judged against them

    @property
    def exit_code(self) -> int:
        return 2 if self.problems else 0

    def to_dict(self) -> Document:
        extra = {"problems": list(self.problems)} if self.problems else {}
        found = {"runs": list(self.runs), "series": trends(self.runs), "decisions": list(self.decisions)}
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
    env: str | None = None,
) -> Runs:
    """The runs of a suite from `first` to `last` that have all the tags.

    In a project, or with `history`, `suite` may be a name. `env` is one of the project's environments.
    `prune_before` first removes those runs of earlier dates, and every run of those tags that is superseded.
    """
    store, loaded = locate(suite, history, env)
    wanted = {key: str(value) for key, value in (tags or {}).items()}
    since, until, start = (Period.parse(each) if each else None for each in (first, last, prune_before))

    def is_inside(date: str) -> bool:
        period = Period.parse(date)
        return not (since and period.end <= since.start) and not (until and period.start >= until.end)

    removed, kept = prune(store, wanted, start) if start else (None, 0)
    listed = newest(read_listed(store, [run for run in store.runs() if is_inside(run.period)], wanted))
    problems = [str(each.document) for each in listed if isinstance(each.document, SourceError)]
    decisions = []
    for path in (path for series in series_in(listed) for path in series.files("decisions")):
        try:
            decisions.append(read_decision(path))
        except SourceError as error:
            problems.append(str(error))
    decisions = sorted((each for each in decisions if is_inside(each["date"])), key=lambda each: each["when"])
    inputs = tuple(filter(None, [loaded.file, loaded.data.path if loaded.data else None])) if loaded else ()
    return Runs(store.suite, tuple(_documents(listed)), tuple(problems), tuple(decisions), removed, kept, inputs=inputs)


def _documents(listed: list[ListedRun]) -> Iterator[Document]:
    """The runs' documents. If they come from several connections, each gets a tag that names its connection."""
    found = [(each.document, each.series) for each in listed if each.series and isinstance(each.document, dict)]
    several = len({series.connection for _, series in found}) > 1
    tagged = several or any(TAG in document.get("tags", {}) for document, _ in found)
    for document, series in found:
        yield document | {"tags": {**series.tags, TAG: series.connection}} if tagged else document


def trends(runs: Iterable[Document]) -> list[Document]:
    """A series of points for each check or metric, group and set of tags. A renamed one has its latest name."""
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
                    series["points"].append({"date": run["date"], "value": value, **_verdict_fields(entry, group)})
    return list(found.values())


def _verdict_fields(entry: Mapping[str, Any], group: str | None) -> Document:
    """The status, the expected range and the anomaly flag that a run gave one value."""
    if group is None:
        status, band, anomalous = entry.get("status"), entry.get("band"), entry.get("anomalous")
    else:
        status = "status" in entry and ("fail" if group in entry.get("failed_groups", ()) else "pass")
        band, anomalous = entry.get("bands", {}).get(group), group in entry.get("anomalous", ())
    return {key: value for key, value in {"status": status, "band": band, "anomalous": anomalous}.items() if value}


def locate(suite: Any, location: str | os.PathLike[str] | None, env: str | None) -> tuple[History, Suite | None]:
    """The history of a suite, and the suite itself unless only its name is known. No password is needed."""
    project: Project | None = None
    if isinstance(suite, Suite):
        loaded: Suite | None = suite
    elif os.path.isfile(suite := os.path.expanduser(suite)) or not ((project := find_project(env=env)) or location):
        loaded, project = read_suite(suite), project_of(suite, env)
    else:
        loaded = _named(project, suite, is_needed=not location) if project else None
    if project and loaded and not loaded.in_project:
        loaded = project.adopt(loaded)
        with suppress(RowcallError):  # such as a variable that only the scheduler has
            loaded = project.connect(loaded)
    environment = loaded.environment if loaded else project.env if project else env
    given = environment_history(os.path.expanduser(location), environment) if location else None
    if not (folder := given or (loaded.history if loaded else project and project.active_history)):
        where = project.file if project else loaded and loaded.file
        raise SuiteError(f'{where or "the suite"} has no "history" key: add one, or pass --history')
    if not loaded:
        return History(folder, str(suite)), None
    return History(folder, loaded.name, loaded.data.folder if loaded.data else "", former_identities(loaded)), loaded


def _named(project: Project, name: str, is_needed: bool) -> Suite | None:
    """The project's suite of that name. None if it cannot be loaded, since its past can still be read."""
    listed = {each.name: each.suite for each in project_suites(project)}
    if name not in listed and is_needed:
        if not storage.is_local(name) or is_inline(name):
            return read_suite(name)
        raise no_such_suite(name, listed)
    return listed.get(name)
