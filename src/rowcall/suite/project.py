"""A project: the connections, history and alerts that its suites share. `rowcall.yaml` describes one."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import field
from typing import Any

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.base.options import INTERNAL, FrozenMap, Location, build, convert, options_of, refuse_unknown
from rowcall.base.record import Record
from rowcall.base.secrets import redact
from rowcall.base.wording import did_you_mean, listing, show
from rowcall.sources import connections, storage
from rowcall.sources.source import Connection, Source
from rowcall.suite import yaml_tree
from rowcall.suite.alert_routes import AlertRoute
from rowcall.suite.suite import (
    CONNECTION_NAME,
    Suite,
    environment_history,
    map_sources,
    possible_connection,
    typed_path,
)

_SUITE_KEYS = {"checks", "metrics", "include", "apiVersion", "inputDataLocation"}
_LOGIN = ("user", "password")


class Environment(Record):
    """What differs in one environment, such as `dev`."""

    history: Location | None = None
    connections: Mapping[str, Any] = field(default_factory=FrozenMap, repr=False)
    alerts: tuple[AlertRoute, ...] | None = None
    report_url: str | None = None


class Project(Record):
    """Suites, with the connections, history and alerts that they share. Its fields are the keys of `rowcall.yaml`."""

    suites: tuple[Any, ...] = ()
    """Suite files, folders of them, or `Suite` objects."""
    history: Location | None = None
    """The folder that keeps the results of runs. Each environment has a folder of its own inside it."""
    connections: Mapping[str, Any] = field(default_factory=FrozenMap, repr=False)
    """For each name, a database or a folder, as a location or a mapping of source options."""
    environments: Mapping[str, Environment | None] = field(default_factory=FrozenMap)
    alerts: tuple[AlertRoute, ...] = ()
    report_url: str | None = None
    """Where the pages of `rowcall report` are served. Alerts link to them."""
    jobs: int | None = None
    """How many suites run at once."""
    env: str | None = field(default=None, metadata=INTERNAL)
    """The environment that is in use, if any."""
    file: str | None = field(default=None, metadata=INTERNAL)

    def __post_init__(self) -> None:
        owners: list[Any] = [self, *filter(None, self.environments.values())]
        for name in (*self.environments, *(name for owner in owners for name in owner.connections)):
            if not re.fullmatch(CONNECTION_NAME, name):
                raise SuiteError(f"{show(name)} cannot be a name here: use letters, digits, _ and -", name)
        if self.jobs is not None and self.jobs < 1:
            raise SuiteError('"jobs" must be at least 1', "jobs")
        if self.env is not None and self.env not in self.environments:
            hint = did_you_mean(self.env, self.environments) or f" It has {listing(self.environments) or 'none'}."
            raise SuiteError(f"the project has no environment {show(self.env)}.{hint}")

    @property
    def folder(self) -> str:
        """Where its relative paths start."""
        return os.path.dirname(self.file or "")

    @property
    def _environment(self) -> Environment:
        return self.environments.get(self.env or "") or Environment()

    @property
    def active_history(self) -> str | None:
        """The history of the environment that is in use. No two environments share one."""
        others = [
            self.history,
            *(each.history for name, each in self.environments.items() if each and name != self.env),
        ]
        own = self._environment.history
        if own and os.path.normpath(own) not in map(os.path.normpath, filter(None, others)):
            return own
        return environment_history(own or self.history, self.env)

    @property
    def active_alerts(self) -> tuple[AlertRoute, ...]:
        """The alerts of the environment that is in use."""
        own = self._environment
        routes = self.alerts if own.alerts is None else own.alerts
        return tuple(route.replace(report_url=own.report_url or self.report_url) for route in routes)

    @property
    def connection_names(self) -> list[str]:
        return list({**self.connections, **self._environment.connections})

    def includes(self, file: str) -> bool:
        """Whether a suite file is one of the project's."""
        places = (os.path.realpath(each) for each in self.suites if not isinstance(each, Suite))
        return any(os.path.commonpath([place, os.path.realpath(file)]) == place for place in places)

    def adopt(self, suite: Suite) -> Suite:
        """The suite as one of the project's: with its history and its alerts."""
        history = environment_history(suite.history, self.env) or self.active_history
        suite = suite.replace(other_files=(*suite.other_files, *filter(None, [self.file])))
        return suite.replace(history=history, alerts=self.active_alerts, environment=self.env, in_project=True)

    def connect(self, suite: Suite) -> Suite:
        """The suite, with each source that names a connection resolved."""
        secrets = list(suite.secrets)
        return map_sources(suite, lambda source: self.resolve(source, secrets)).replace(secrets=tuple(secrets))

    def resolve(self, source: Source, secrets: list[str] | None = None) -> Source:
        """The source that `shop#orders` or `lake/orders` stands for. Any other source stays as it is.

        `secrets` gains the values of the connection's variables that results could show.
        """
        name = possible_connection(source)
        if name is None or name not in self.connection_names:
            return source
        with self.explained(f"connection {name}: "):
            options = self._options_of(name)
            if secrets is not None:
                secrets += (each for each in yaml_tree.exposed_secrets(options) if each not in secrets)
            connection = self._source(options)
        if (connection.path or "/" in typed_path(source)) and f"{name}#" not in str(source.path):
            self._refuse_folder_named(name, source)
        return connections.within(source, Connection(name, typed_path(source).removeprefix(name)), connection)

    def _refuse_folder_named(self, name: str, source: Source) -> None:
        """A local folder may have a connection's name only if it is that connection, in some environment."""
        folders = [path for each in (source.folder, self.folder) if os.path.isdir(path := os.path.join(each, name))]
        own = set()
        for settings in filter(None, [self, *self.environments.values()]) if folders else ():
            with suppress(RowcallError):
                own.add(os.path.realpath(self._source(_filled(_as_mapping(settings.connections.get(name)))).path or ""))
        if other := next((folder for folder in folders if os.path.realpath(folder) not in own), None):
            raise SuiteError(
                f"{source.replace(path=typed_path(source))} could be in the connection {name} or in the "
                f"folder {other}. Rename one of them, or start the folder's path with ./ or ../"
            )

    def _options_of(self, name: str) -> yaml_tree.MappingNode:
        """An environment replaces the options that it gives. The login is kept only for the same server."""
        shared, own = (_as_mapping(each.connections.get(name, {})) for each in (self, self._environment))
        if not own.keys() & {"url", "path"}:
            return _filled(shared | own)
        options = _filled({key: shared[key] for key in shared if key not in ("url", "path", *_LOGIN)} | own)
        with suppress(RowcallError):  # such as a variable that only production has
            if connections.may_share_login(self._source(options), self._source(shared := _filled(shared))):
                return yaml_tree.MappingNode({key: shared[key] for key in _LOGIN if key in shared} | options)
        return options

    def _source(self, options: yaml_tree.MappingNode) -> Source:
        try:
            source = Source.from_option(options, self.folder)
        except SuiteError as error:
            raise SuiteError(redact(str(error), yaml_tree.exposed_secrets(options)), error.key) from None
        if source.table or source.query:
            raise SuiteError("it is a database or a folder, so it names no table or query", *list(options.values())[:1])
        return source

    @contextmanager
    def explained(self, subject: str = "") -> Iterator[None]:
        """Errors in the block get the name of the project's file, and the line."""
        try:
            yield
        except SuiteError as error:
            where = ":".join(map(str, filter(None, [self.file or "the project", yaml_tree.line_of(error.key)])))
            raise SuiteError(f"{where}: {subject}{error}") from None


def _as_mapping(connection: Any) -> dict[str, Any]:
    if isinstance(connection, str | os.PathLike):
        return {"path": connection}
    if not isinstance(connection, Mapping):
        raise SuiteError(f"a connection is a URL, a folder or a mapping of options, not {show(connection)}", connection)
    return dict(connection)


def _filled(options: Mapping[str, Any]) -> yaml_tree.MappingNode:
    return yaml_tree.fill_variables(yaml_tree.MappingNode(options))  # type: ignore[no-any-return]


def read_project(file: str, env: str | None) -> Project | None:
    """The project that a file describes, or None if it holds a suite, which may have any name."""
    with Project(file=file).explained():
        with storage.open_file(file) as opened:
            keys = yaml_tree.parse(opened.read(yaml_tree.MOST_BYTES + 1)) or {}
        if not isinstance(keys, Mapping):
            raise SuiteError('a project is a mapping with keys such as "suites" and "connections"', keys)
        if _SUITE_KEYS & keys.keys() and not keys.keys() & {"suites", "connections", "environments"}:
            return None
        return _from_tree(keys, file, env)


def _from_tree(keys: Mapping[str, Any], file: str, env: str | None) -> Project:
    """A variable is filled in only where it is needed, so that each environment can do with its own."""
    folder = os.path.dirname(file)
    refuse_unknown(keys, options_of(Project), "project key")
    given = {key: value for key, value in keys.items() if value is not None}
    environments = {}
    for name, own in convert(given.get("environments", {}), Mapping[str, Any | None], "environments").items():
        own = convert(own, Mapping[str, Any] | None, name) or {}
        environments[name] = _with_settings(own, needed=own.keys() if name == env else ())
    given = _with_settings(given, needed=given.keys() - environments.get(env, {}).keys())
    default = "checks" if os.path.isdir(os.path.join(folder, "checks")) else "."
    suites = convert(given.get("suites", default), tuple[Location, ...], "suites", folder)
    given |= {
        "environments": environments,
        "suites": [os.path.normpath(each) if "://" not in each else each for each in suites],
    }
    return build(Project, given, folder, "project", env=env, file=file)


def _with_settings(keys: Mapping[str, Any], needed: Collection[str]) -> dict[str, Any]:
    """The keys of a project or an environment, with their variables filled in. Connections wait until used."""
    given = {key: value for key, value in keys.items() if value is not None}
    for name, connection in convert(given.get("connections", {}), Mapping[str, Any | None], "connections").items():
        if not connection:
            raise SuiteError(f'the connection {show(name)} needs a "url" or a "path"', given["connections"])
        refuse_unknown(_as_mapping(connection), options_of(Source), "connection option")
    for key in [key for key in given if key not in ("connections", "environments")]:
        try:
            given[key] = yaml_tree.fill_variables(given[key])
        except SuiteError:
            if key in needed:
                raise
            del given[key]
    return given
