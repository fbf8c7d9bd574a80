"""Loads the suites of a project. One that is broken stops no other."""

import os
from typing import NamedTuple

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.suite.find_project import PROJECT_FILE
from rowcall.suite.load import name_of_suite, read_suite, suite_files
from rowcall.suite.project import Project
from rowcall.suite.suite import Suite


class ListedSuite(NamedTuple):
    """With an `error`, there is still a `suite` if only its connections are at fault. It cannot be run."""

    name: str
    file: str | None
    suite: Suite | None
    error: RowcallError | None = None


def project_suites(project: Project) -> list[ListedSuite]:
    """Every suite of the project, in the order of their files. Nothing is connected to."""
    listed: dict[str, ListedSuite] = {}
    repeated = []
    for each in (_load(project, each) for each in _listed(project)):
        if first := listed.get(each.name.casefold()):  # some file systems would give both one folder of the history
            message = f'{each.file or "a suite"} has the same name as {first.file or "another"}: give it a "name" key'
            repeated.append(ListedSuite(each.file or each.name, each.file, None, SuiteError(message)))
        else:
            listed[each.name.casefold()] = each
    return [*listed.values(), *repeated]


def _listed(project: Project) -> list[Suite | str]:
    given = [each for each in project.suites if isinstance(each, Suite)]
    files = [file for each in project.suites if not isinstance(each, Suite) for file in suite_files(os.fspath(each))]
    unique = {os.path.realpath(file): file for file in files if os.path.basename(file) != PROJECT_FILE}
    if not (given or unique):
        raise SuiteError(f'{project.file or "the project"} has no suites: name their folder under "suites"')
    return [*unique.values(), *given]


def _load(project: Project, given: Suite | str) -> ListedSuite:
    try:
        suite = project.adopt(given if isinstance(given, Suite) else read_suite(given))
    except RowcallError as error:
        assert isinstance(given, str)
        return ListedSuite(name_of_suite(given), given, None, error)
    try:
        return ListedSuite(suite.name, suite.file, project.connect(suite))
    except RowcallError as error:
        return ListedSuite(suite.name, suite.file, suite, error)
