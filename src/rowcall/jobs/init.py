"""`rowcall init`: a project with a suite for each table of a database or a folder."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.jobs.options import Options
from rowcall.jobs.suggest import suggest
from rowcall.jobs.suggest.result import Suggestion
from rowcall.jobs.tables import for_each_table, has_placeholder, tables_of
from rowcall.outputs.files import Output
from rowcall.sources.source import Connection, Source
from rowcall.suite.find_project import load_project
from rowcall.suite.project import Project
from rowcall.suite.project_file import ProjectFile, login_of
from rowcall.suite.project_suites import project_suites
from rowcall.suite.suite import typed_path


class Added(NamedTuple):
    project_file: str | None  # if it was written or gained a connection
    variables: Sequence[str]  # those that the new connection needs
    suites: dict[str, int]  # the number of checks in each new file
    covered: Sequence[str]  # the tables that had a suite already
    errors: dict[str, str]  # why each of the other tables got none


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
    return Added(project.file if is_written else None, file.variables if file else (), counts, covered, errors)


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
    checked = [_written(each.suite.data) for each in listed if each.suite and each.suite.data]
    broken = {os.path.normpath(each.file) for each in listed if each.file and not each.suite}
    taken = {each.name.casefold() for each in listed} | {"rowcall"}
    files = {}
    for name, source in tables.items():
        assert source.connection
        stem = re.sub(r"^\W|[^\w.-]", "_", name)[:100]
        if _is_checked(source.as_written().path or "", checked) or _file(folder, stem) in broken:
            continue
        longer = f"{source.connection.name}_{stem}"
        for stem in (stem, longer, *(f"{longer}_{number}" for number in range(2, len(taken) + 3))):  # noqa: B020
            if stem.casefold() not in taken and not os.path.lexists(_file(folder, stem)):
                break
        taken.add(stem.casefold())
        files[name] = _file(folder, stem)
    return files


def _file(folder: str, stem: str) -> str:
    return os.path.normpath(os.path.join(folder, f"{stem}.yaml"))


def _written(source: Source) -> str:
    return "#".join(filter(None, [typed_path(source), source.table]))


def _is_checked(table: str, checked: Iterable[str]) -> bool:
    """A suite for `lake/orders/{date}` checks the table `lake/orders`."""
    return any(each == table or each.startswith(f"{table}/") for each in checked)
