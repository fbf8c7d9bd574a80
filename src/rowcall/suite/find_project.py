"""Looks for `rowcall.yaml`. Where there is none, no more of the code for projects is loaded."""

import os
from typing import TYPE_CHECKING

from rowcall.base.errors import SuiteError
from rowcall.sources.source import Source
from rowcall.suite.suite import Suite, environment_history, possible_connection, sources_of

if TYPE_CHECKING:
    from rowcall.suite.project import Project

PROJECT_FILE = "rowcall.yaml"
DBT_FILE = "dbt_project.yml"
ENV_VARIABLE = "ROWCALL_ENV"


def find_project(folder: str = "", env: str | None = None) -> "Project | None":
    """The nearest project in a folder or above it. `env` wins over ROWCALL_ENV."""
    place = os.path.abspath(folder)
    while True:
        file = os.path.join(place, PROJECT_FILE)
        file = file if os.path.isabs(folder) else os.path.relpath(file)
        if os.path.isfile(file) and (project := project_in(file, env)):
            return project
        if place == (place := os.path.dirname(place)):
            return None


def project_of(suite_file: str, env: str | None = None) -> "Project | None":
    """The project that lists a suite: the working folder's, or else one in the suite's own folder or above it."""
    for folder in dict.fromkeys(["", os.path.dirname(suite_file)]) if os.path.isfile(suite_file) else ():
        if (project := find_project(folder, env)) and project.includes(suite_file):
            return project
    return None


def project_in(file: str, env: str | None) -> "Project | None":
    from rowcall.suite.project import read_project

    return read_project(file, env or os.environ.get(ENV_VARIABLE) or None)


def dbt_file(location: str) -> str | None:
    """The file of the dbt project that a folder or that file stands for."""
    file = location if os.path.basename(location) == DBT_FILE else os.path.join(location, DBT_FILE)
    return file if os.path.isfile(file) else None


def load_project(path: str | os.PathLike[str] = "", env: str | None = None) -> "Project":
    """Read a project from its file, or from the `rowcall.yaml` in a folder or above it.

    By default that is the working folder. `env` names one of its environments, and wins over ROWCALL_ENV.
    A folder that holds `dbt_project.yml` gives that project's tests, and `env` is then a target of its profile.
    """
    path = os.path.expanduser(path)
    is_folder = not path or os.path.isdir(path)
    if (file := dbt_file(path)) and (path or not find_project(env=env)):
        from rowcall.suite.dbt.project import read_dbt_project

        return read_dbt_project(file, env or os.environ.get(ENV_VARIABLE)).connected()
    if project := find_project(path, env) if is_folder else project_in(path, env):
        return project
    if not is_folder:
        raise SuiteError(f"{path} is a suite, not a project")
    raise SuiteError(
        f"there is no project: found no {PROJECT_FILE} in {path or 'the working folder'} or above it. "
        "To start one, run: rowcall init SOURCE"
    )


def connected(source: Source, env: str | None = None) -> Source:
    """The source that `shop#orders` stands for in the working folder's project. Any other stays as it is."""
    if not possible_connection(source) or not (project := find_project(env=env)):
        return source
    return project.resolve(source)


def with_connections(suite: Suite, env: str | None = None) -> Suite:
    """A suite that stands alone may name the connections of the working folder's project too."""
    if not (env or any(source.connection or possible_connection(source) for source in sources_of(suite))):
        return suite
    if not (project := load_project(env=env) if env else find_project()):
        return suite
    suite = project.connect(suite)
    if env or any(source.connection for source in sources_of(suite)):
        return suite.replace(environment=project.env, history=environment_history(suite.history, project.env))
    return suite
