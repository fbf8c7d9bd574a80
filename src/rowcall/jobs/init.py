"""`rowcall init`: a project with a suite for each table of a database or a folder."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate, chain, count
from typing import Any, NamedTuple

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.jobs.options import Options
from rowcall.jobs.suggest import suggest
from rowcall.jobs.suggest.result import Suggestion
from rowcall.jobs.tables import for_each_table, has_placeholder, tables_of
from rowcall.outputs.files import Output
from rowcall.sources import storage
from rowcall.sources.files import is_data
from rowcall.sources.source import Connection, Source
from rowcall.suite.find_project import load_project
from rowcall.suite.project import Project
from rowcall.suite.project_file import ProjectFile, login_of
from rowcall.suite.project_suites import project_suites
from rowcall.suite.suite import Suite, typed_path

_DAYS = {r"20\d\d-\d\d-\d\d": "{date}", r"20\d\d/\d\d/\d\d": "{date:%Y/%m/%d}", r"20\d\d[01]\d[0-3]\d": "{date:%Y%m%d}"}


class Added(NamedTuple):
    project_file: str | None  # if it was written or gained a connection
    is_new: bool  # whether there was no such file before
    variables: Sequence[str]  # those that the new connection needs
    suites: dict[str, int]  # the number of checks in each new file
    covered: Sequence[str]  # the tables that had a suite already
    errors: dict[str, str]  # why each of the other tables got none
    daily: dict[str, str]  # for each new file that takes a table's days as one batch, the path of a day
    late: dict[str, str]  # for each new file whose data is behind, the delay that it allows


def init(data: object, patterns: Sequence[str], options: Options) -> Added:
    """Write the project's file and the missing suites. No existing suite is changed."""
    source = options.source(data)
    if has_placeholder(source):
        raise SuiteError("init takes a database or a folder of tables, with no {table} in its name")
    file = None
    if source.connection:
        project, named = load_project(env=options.env), source.connection
    else:
        file = ProjectFile(source, options.env)
        project, named = file.project, Connection(file.connection, "")
    tables = tables_of(source.replace(connection=named), patterns or ["*"])
    folder = _suites_folder(project)
    files = _new_files(tables, project, folder)

    def write(name: str, own: dict[str, Any]) -> Suggestion:
        found = suggest(tables[name], **own)
        assert found.suite.data
        data = found.suite.data.replace(**dict.fromkeys(login_of(source).keys() - {"path", "url"}))
        name_of_file = os.path.splitext(os.path.basename(files[name]))[0]
        return found.replace(suite=found.suite.replace(name=name_of_file, data=data))

    suggestions, errors = for_each_table(write, {name: tables[name] for name in files}, options)
    is_written = bool(file and suggestions and file.save())
    for name, suggestion in suggestions.items():
        Output(files[name], "suggestion").write(suggestion.to_yaml(folder).encode())
    counts = {files[name]: len(suggestion.suite.checks) for name, suggestion in suggestions.items()}
    covered = [name for name in tables if name not in files]
    daily = {files[name]: path for name, each in suggestions.items() if (path := _daily_path(tables[name], each.suite))}
    delays = ((name, each.options.get("late")) for name, own in suggestions.items() for each in own.candidates)
    late = {files[name]: delay for name, delay in delays if delay}
    is_new, variables = (file.is_new, file.variables) if file else (False, ())
    return Added(project.file if is_written else None, is_new, variables, counts, covered, errors, daily, late)


def _daily_path(table: Source, suite: Suite) -> str | None:
    """The table's path with `{date}` in it, if only the names of its files tell their days."""
    if not table.path or any(vars(check.kind).get("date_column") for check in suite.checks):
        return None
    root = table.path.removeprefix("file://")
    names = [file.path.partition(root)[2] for file in storage.find(table.path) if is_data(file, root)]
    for day, placeholder in _DAYS.items():
        found = [re.match(rf"(\D*)({day})((?!\d)[^/]*)", name) for name in names]
        if all(found) and len({each[2] for each in found if each}) > 1:
            paths = {each[1] + placeholder + each[3] for each in found if each}
            return f"{table.as_written().path}{paths.pop()}" if len(paths) == 1 else None
    return None


def _suites_folder(project: Project) -> str:
    if folder := next((each for each in project.suites if not re.search(r"(?i)\.(ya?ml|dqdl|json)$", each)), None):
        return str(folder)
    raise SuiteError(f'{project.file} lists no folder under "suites", so there is no place for new suites')


def _new_files(tables: dict[str, Source], project: Project, folder: str) -> dict[str, str]:
    """A file for each table that no suite checks yet."""
    listed = []
    with suppress(RowcallError):  # the project has no suites yet
        listed = project_suites(project.replace(connections={}, environments={}, env=None))
    # With no connections, the suites keep their sources as they were written, and need no password.
    checked = {table for each in listed if each.suite and each.suite.data for table in _tables_of(each.suite.data)}
    broken = {os.path.normpath(each.file) for each in listed if each.file and not each.suite}
    taken = {each.name.casefold() for each in listed} | {"rowcall"}
    files = {}
    for name, source in tables.items():
        assert source.connection
        stem = re.sub(r"^\W|[^\w.-]", "_", name)[:100]
        if source.as_written().path in checked or _file(folder, stem) in broken:
            continue
        longer = f"{source.connection.name}_{stem}"
        stems = chain([stem, longer], (f"{longer}_{number}" for number in count(2)))
        stem = next(each for each in stems if each.casefold() not in taken and not os.path.lexists(_file(folder, each)))
        taken.add(stem.casefold())
        files[name] = _file(folder, stem)
    return files


def _file(folder: str, stem: str) -> str:
    return os.path.normpath(os.path.join(folder, f"{stem}.yaml"))


def _tables_of(source: Source) -> Iterable[str]:
    """The tables that a suite of the source may be about. One for `lake/orders/{date}` checks `lake/orders`."""
    written = "#".join(filter(None, [typed_path(source), source.table]))
    return accumulate(written.split("/"), "{}/{}".format)
