"""Writes the team's pages from the history."""

import os
from collections.abc import Iterator
from datetime import date as Date
from datetime import datetime, timedelta
from typing import NamedTuple

from rowcall.base.documents import FORMAT, Document, plain
from rowcall.base.errors import SuiteError
from rowcall.base.period import parse_time, utc_now
from rowcall.base.record import Record
from rowcall.base.secrets import redact_url
from rowcall.base.wording import plural, printable
from rowcall.jobs.history import trends
from rowcall.jobs.report.overview import SeriesPast, never_run, read_suite_past
from rowcall.outputs.team import first_page, site, table_page
from rowcall.outputs.team.cells import DAYS
from rowcall.outputs.webhook import suite_page
from rowcall.sources import storage
from rowcall.suite.find_project import find_project, load_project
from rowcall.suite.load import name_of_suite
from rowcall.suite.partial_load import heading_of
from rowcall.suite.project import Project
from rowcall.suite.project_suites import project_suites
from rowcall.suite.suite import Suite, environment_history
from rowcall.tracking.store import History


class TeamReport(Record):
    """The pages that `report` wrote, and what the first of them says."""

    location: str
    """Where the first page is."""
    tables: tuple[Document, ...]
    """A document for each table, with its `status`, what is `failing`, whether it has `stopped`, and its `days`."""
    problems: tuple[str, ...] = ()
    """The files of the history that could not be read."""

    def to_dict(self) -> Document:
        """The result document."""
        found = {"location": self.location, "tables": list(self.tables), "problems": list(self.problems)}
        return {"format": FORMAT, "command": "report", **found}

    def __str__(self) -> str:
        pages = plural(len({table["suite"] for table in self.tables}) + 1, "page")
        return printable(first_page.headline(self.tables)) + printable(f". Wrote {pages}: open {self.location}")


class _Listed(NamedTuple):
    history: History
    is_in_project: bool
    suite: Suite | None = None


def report(
    output: str | os.PathLike[str] = "site",
    *,
    project: Project | str | os.PathLike[str] | None = None,
    history: str | os.PathLike[str] | None = None,
    env: str | None = None,
    now: str | Date | None = None,
    force: bool = False,
) -> TeamReport:
    """Write the team's pages into the folder `output`, starting at `index.html`. No data is read, only the history.

    That is the history of `project`, which by default is the working folder's, or else the folder `history`. `env` is
    one of the project's environments. `now` is the time to take as the present. With `force`, a page may replace a
    file that rowcall did not write.
    """
    if not isinstance(project, Project):
        project = find_project(env=env) if history and not project else _load(project, env)
    elif env:
        project = project.replace(env=env)
    env, moment = project.env if project else env, parse_time(now) if now else utc_now()
    location = environment_history(os.path.expanduser(history), env) if history else None
    listed = list(_suites(project, location))
    pages, tables, problems = dict[str, bytes](), list[Document](), list[str]()
    for each in listed:
        pasts = _worth_showing(read_suite_past(each.history, moment, problems), each, project is not None, moment)
        if pasts:
            name = suite_page(pasts[0].state["suite"])
            tables += [past.state | {"page": name} for past in pasts]
            parts = [table_page.Part(*past, trends(past.runs)) for past in pasts]
            pages[name] = site.render(table_page.page(parts, moment), name)
    if not any(table["status"] for table in tables) and not problems:
        where = location or (listed[0].history.location if listed else "the history")
        raise SuiteError(f"{redact_url(where)} has no runs to report on. Run rowcall check first")
    title = os.path.basename(os.path.abspath(project.folder)) if project and project.file else "Data checks"
    pages["index.html"] = site.render(first_page.page(title, env, tables, problems, moment), "index.html")
    folder, inputs = os.path.expanduser(output), {each.history.location for each in listed}
    return TeamReport(redact_url(site.write(folder, pages, tuple(inputs), force)), tuple(tables), tuple(problems))


def _load(path: str | os.PathLike[str] | None, env: str | None) -> Project:
    if not path and not find_project(env=env):
        raise SuiteError("found no rowcall.yaml here or above. For suites that stand alone, pass --history DIR")
    return load_project(path or "", env)


def _suites(project: Project | None, given: str | None) -> Iterator[_Listed]:
    """The project's suites, and any others that have run into the same history."""
    shared, seen = given or (project and project.active_history), set()
    for each in project_suites(project) if project else ():
        is_unread = not each.suite and each.name == name_of_suite(each.file)  # or else another suite has its name too
        name = heading_of(each.file or "").get("name", each.name) if is_unread else each.name
        if location := given or (each.suite and each.suite.history) or shared:
            history = History(location, name)
            if history.folder not in seen:
                seen.add(history.folder)
                yield _Listed(history, True, each.suite)
    if not (shared or seen):
        raise SuiteError(
            f'{(project and project.file) or "the project"} has no "history" key: add one, or pass --history'
        )
    for folder in storage.folders(shared) if shared else ():
        history = History(shared or "", folder)
        history.folder = f"{history.location.rstrip('/')}/{folder}"  # only its runs can tell the suite's real name
        if "=" not in folder and history.folder not in seen:  # an environment's folder has `=`
            yield _Listed(history, False)


def _worth_showing(pasts: list[SeriesPast], listed: _Listed, has_project: bool, now: datetime) -> list[SeriesPast]:
    """A suite that left the project, or a series that another took over from, is shown as stopped for 30 days."""
    if listed.is_in_project and not pasts:
        about = {key: plain(getattr(listed.suite, key)) for key in ("owner", "labels", "description") if listed.suite}
        return [never_run(listed.history.suite, about | {"owners": list(filter(None, [about.get("owner")]))})]
    if (has_project and not listed.is_in_project) or not all(past.state["stopped"] for past in pasts):
        cutoff = plain(now - timedelta(days=DAYS))
        pasts = [past for past in pasts if not past.state["stopped"] or past.state.get("ran_at", cutoff) >= cutoff]
    if has_project and not listed.is_in_project:
        gone = {"failing": [], "removed": True}
        return [
            past._replace(state=past.state | gone) if past.state["stopped"] else past for past in pasts if past.runs
        ]
    return pasts
