"""Loads the suites of a project, or those that a command names. One that is broken stops no other."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.base.wording import did_you_mean, show
from rowcall.sources import storage
from rowcall.suite.find_project import PROJECT_FILE, dbt_file, find_project, load_project, project_in, project_of
from rowcall.suite.load import is_inline, name_of_suite, read_suite, suite_files
from rowcall.suite.suite import Suite

if TYPE_CHECKING:
    from rowcall.suite.project import Project


class ListedSuite(NamedTuple):
    """With an `error`, there is still a `suite` if only its connections are at fault. It cannot be run."""

    name: str
    file: str | None
    suite: Suite | None
    error: RowcallError | None = None
    project: "Project | None" = None


def named_suites(locations: Sequence[str], env: str | None = None) -> list[ListedSuite]:
    """The suites in some files and folders. A project's file or folder, or no location at all, stands for a project."""
    if not locations:
        return project_suites(load_project(env=env))
    listed: list[ListedSuite] = []
    for location in locations:
        file = os.path.join(location, PROJECT_FILE) if os.path.isdir(location) else location
        if location and dbt_file(location):
            listed += project_suites(load_project(location, env))
        elif os.path.basename(file) == PROJECT_FILE and os.path.isfile(file) and (project := project_in(file, env)):
            listed += project_suites(project)
        elif named := _by_name(location, env):
            listed += named
        else:
            files = suite_files(location)
            found = [_load_named(file, env) for file in files if file == location or not _is_project(file)]
            listed += found if files == [location] else _runnable(found)
    return listed


def project_suites(project: "Project") -> list[ListedSuite]:
    """Every suite of the project, in the order of their files. Nothing is connected to."""
    given = [each for each in project.suites if isinstance(each, Suite)]
    places = [os.fspath(each) for each in project.suites if not isinstance(each, Suite)]
    if missing := next((place for place in places if storage.is_local(place) and not os.path.exists(place)), None):
        raise SuiteError(f'{project.file or "the project"}: "suites" names {missing}, which does not exist')
    files = [file for place in places for file in suite_files(place)]
    unique = {os.path.realpath(file): file for file in files if not _is_project(file)}
    if not (given or unique):
        raise SuiteError(f'{project.file or "the project"} has no suites: name their folder under "suites"')
    return _runnable([_load(file, project) for file in unique.values()] + [_load(each, project) for each in given])


def _by_name(name: str, env: str | None) -> list[ListedSuite]:
    """The suite of the working folder's project that has this name, unless a file or a folder has it."""
    with suppress(RowcallError):
        if re.fullmatch(r"[\w.-]+", name) and not os.path.exists(name) and (project := find_project(env=env)):
            listed = project_suites(project)
            if (found := [each for each in listed if each.name == name]) or "." in name:
                return found
            return [ListedSuite(name, name, None, no_such_suite(name, (each.name for each in listed)))]
    return []


def no_such_suite(name: str, known: Iterable[str]) -> SuiteError:
    return SuiteError(f"the project has no suite {show(name)}, and there is no such file.{did_you_mean(name, known)}")


def _is_project(file: str) -> bool:
    if os.path.basename(file) != PROJECT_FILE:
        return False
    from rowcall.suite.project import read_project

    try:
        return read_project(file, None) is not None
    except SuiteError:
        return True


def _load_named(file: str, env: str | None) -> ListedSuite:
    try:
        return _load(file, project_of(file, env))
    except RowcallError as error:  # the project's own file is at fault
        return ListedSuite(name_of_suite(file), file, None, error)


def _load(given: Suite | str, project: "Project | None") -> ListedSuite:
    file = given.file if isinstance(given, Suite) else given
    try:
        suite = given if isinstance(given, Suite) else read_suite(given)
    except RowcallError as error:
        return ListedSuite(name_of_suite(None if is_inline(file or "") else file), file, None, error, project)
    if project and not suite.in_project:
        suite = project.adopt(suite)
        try:
            suite = project.connect(suite)
        except RowcallError as error:
            return ListedSuite(suite.name, file, suite, error, project)
    return ListedSuite(suite.name, file, suite, None, project)


def _runnable(listed: Sequence[ListedSuite]) -> list[ListedSuite]:
    """Leave out the files that are only there to be included."""
    included = {os.path.realpath(file) for each in listed if each.suite for file in each.suite.other_files}

    def is_included(each: ListedSuite) -> bool:
        return not (each.suite and each.suite.data) and os.path.realpath(each.file or "") in included

    return list(_with_unique_names(each for each in listed if not (included and is_included(each))))


def _with_unique_names(listed: Iterable[ListedSuite]) -> Iterable[ListedSuite]:
    """Two suites of a project with one name would share a history. Some file systems ignore the case of names."""
    first: dict[tuple[str | None, str], ListedSuite] = {}
    for each in listed:
        if each.project and (other := first.setdefault((each.project.file, each.name.casefold()), each)) is not each:
            message = f"{each.file or 'a suite'} has the same name as {other.file or 'another'}"
            message += ': give one of them another "name"'
            each = ListedSuite(each.file or each.name, each.file, None, SuiteError(message), each.project)
        yield each
