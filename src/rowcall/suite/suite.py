"""A suite: a source, the checks to judge on it and the metrics to record."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import field
from itertools import islice
from typing import TYPE_CHECKING, Any

from rowcall.base.errors import SuiteError
from rowcall.base.options import INTERNAL, FrozenMap, Location, build, is_list
from rowcall.base.record import Record
from rowcall.base.spark import SparkSettings
from rowcall.kinds.core.check import Check, every_check, map_parts, read_checks, written_options
from rowcall.sources.source import Source

if TYPE_CHECKING:
    from rowcall.suite.alert_routes import AlertRoute

MOST_CHECKS = 100_000
MOST_NESTED = 10_000  # checks inside `all_of` and `any_of`
CONNECTION_NAME = "[A-Za-z0-9_][A-Za-z0-9_-]*"
USUAL_HISTORY = ".rowcall"  # the folder that rowcall chooses when it needs a history


class Statsd(Record):
    """Where to send DogStatsD figures. Unset fields come from Datadog's environment variables."""

    host: str | None = None
    port: int | None = None
    url: str | None = None
    prefix: str = "rowcall"
    tags: tuple[str, ...] = ()
    only_job_figures: bool = field(default=False, metadata=INTERNAL)

    @classmethod
    def from_option(cls, value: Any, folder: str = "") -> "Statsd | None":
        """`true`, `false`, an address, or a mapping."""
        if isinstance(value, cls | Mapping):
            return value if isinstance(value, cls) else build(cls, value, "", "statsd")
        if str(value).lower() in ("true", "yes", "on", "false", "no", "off"):
            return cls() if str(value).lower() in ("true", "yes", "on") else None
        return cls(url=str(value) if "://" in str(value) else f"udp://{value}")

    @classmethod
    def option_schema(cls) -> dict[str, Any]:
        from rowcall.base.jsonschema import describe_record

        return {"anyOf": [{"type": ["boolean", "string"]}, describe_record(cls)]}


class Suite(Record):
    """A source, with checks and metrics. Its fields are the keys of a suite file."""

    name: str = "data"
    data: Source | None = None
    checks: tuple[Check, ...] = ()
    metrics: tuple[Check, ...] = ()
    private: tuple[str, ...] = ()
    allow_empty: bool = False
    refs: Mapping[str, Source] = field(default_factory=FrozenMap)  # further tables that `sql` may name
    history: Location | None = None
    incremental: bool = False
    statsd: Statsd | None = None
    webhook: str | None = field(default=None, repr=False)
    spark: SparkSettings | None = None
    owner: str | None = None
    description: str | None = None
    labels: tuple[str, ...] = ()
    file: str | None = field(default=None, metadata=INTERNAL)
    secrets: tuple[str, ...] = field(default=(), metadata=INTERNAL, repr=False)  # to be redacted from its results
    other_files: tuple[str, ...] = field(default=(), metadata=INTERNAL)  # those that it includes, and its project's
    in_project: bool = field(default=False, metadata=INTERNAL)
    environment: str | None = field(default=None, metadata=INTERNAL)  # the project's, which has a history of its own
    alerts: "tuple[AlertRoute, ...]" = field(default=(), metadata=INTERNAL)  # the project's

    def __post_init__(self) -> None:
        if not self.checks and not self.metrics:
            raise SuiteError('the suite has nothing under "checks" or "metrics"')

    @property
    def checks_and_metrics(self) -> tuple[Check, ...]:
        return (*self.checks, *self.metrics)

    def resolved(self) -> "Suite":
        """The suite to run, once its data, refs and history are known. A DQDL file or a contract depends on them."""
        return self

    def to_dict(self) -> dict[str, Any]:
        """The suite as the mapping that a suite file would hold."""
        return written_options(self)


def validated(items: Any, judged: bool, folder: str = "") -> tuple[Check, ...]:
    """Read the items as checks, and make sure that each is valid under `checks` (if `judged`) or under `metrics`."""
    checks: list[Check] = []
    nested = 0
    for item in items if is_list(items) else [items]:
        for check in read_checks([item], folder):
            nested += sum(1 for _ in islice(every_check([check]), 1, MOST_NESTED + 2))
            try:
                if len(checks) == MOST_CHECKS or nested > MOST_NESTED:
                    raise SuiteError(
                        f"a suite may have at most {MOST_CHECKS:,} checks, and {MOST_NESTED:,} more inside all_of and "
                        "any_of, aliases expanded"
                    )
                check.kind.validate(check, judged)
            except SuiteError as error:
                error.key = item
                raise
            checks.append(check)
    return tuple(checks)


def as_list(value: Any) -> list[Any]:
    """The items of a key that may hold a list, one item or nothing."""
    return list(value) if is_list(value) else [value] if value else []


def sources_of(suite: Suite) -> list[Source]:
    """Its data, its refs and the sources that its checks name."""
    options = (value for check in every_check(suite.checks_and_metrics) for value in vars(check.kind).values())
    return [each for each in (suite.data, *suite.refs.values(), *options) if isinstance(each, Source)]


def typed_path(source: Source) -> str:
    """A source's path as it was written, before that was joined to its suite's folder."""
    return (source.path or "").removeprefix(os.path.join(source.folder, ""))


def possible_connection(source: Source) -> str | None:
    """The first part of a source's path, if a project's connection could have that name."""
    found = not source.connection and re.match(rf"({CONNECTION_NAME})(?:[#/]|$)", typed_path(source))
    return found[1] if found else None


def map_checks(suite: Suite, change: Callable[[Check], Check]) -> Suite:
    """The suite, with each of its checks and metrics changed."""
    return suite.replace(checks=tuple(map(change, suite.checks)), metrics=tuple(map(change, suite.metrics)))


def map_sources(suite: Suite, change: Callable[[Source], Source]) -> Suite:
    """The suite, with its data, its refs and the sources that its checks name each changed."""
    data = suite.data and change(suite.data)
    refs = FrozenMap({name: change(ref) for name, ref in suite.refs.items()})
    return map_checks(suite, lambda check: with_sources(check, change)).replace(data=data, refs=refs)


def with_sources(check: Check, change: Callable[[Source], Source]) -> Check:
    old = {name: value for name, value in vars(check.kind).items() if isinstance(value, Source)}
    if (new := {name: change(source) for name, source in old.items()}) != old:
        check = check.replace(kind=check.kind.replace(**new))
    return map_parts(check, lambda part: with_sources(part, change))


def environment_history(history: str | None, environment: str | None) -> str | None:
    """An environment's folder inside a history. No suite's folder has `=` in its name."""
    folder = f"/env={environment}"
    return history.rstrip("/").removesuffix(folder) + folder if history and environment else history
