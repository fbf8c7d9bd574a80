"""A suite: a source, the checks to judge on it and the metrics to record."""

from collections.abc import Iterable, Mapping
from dataclasses import field
from typing import Any

from rowcall.base.errors import SuiteError
from rowcall.base.options import INTERNAL, FrozenMap, Location, build, is_list
from rowcall.base.record import Record
from rowcall.base.spark import SparkSettings
from rowcall.kinds.core.check import Check, read_checks, written_options
from rowcall.sources.source import Source


class Statsd(Record):
    """Where to send DogStatsD figures. What is unset comes from Datadog's environment variables."""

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
    file: str | None = field(default=None, metadata=INTERNAL)

    def __post_init__(self) -> None:
        if not self.checks and not self.metrics:
            raise SuiteError('the suite has nothing under "checks" or "metrics"')

    def bound(self) -> "Suite":
        """The suite to run, once its data, refs and history are known. A DQDL file or a contract depends on them."""
        return self

    def to_dict(self) -> dict[str, Any]:
        """What a suite file has for it."""
        return written_options(self)


def validated(items: Iterable[Any], judged: bool, folder: str = "") -> tuple[Check, ...]:
    """The checks that the items stand for, each fit to stand under `checks` (`judged`) or under `metrics`."""
    checks = []
    for item in items if is_list(items) else [items]:
        for check in read_checks([item], folder):
            try:
                check.kind.validate(check, judged)
            except SuiteError as error:
                error.key = item
                raise
            checks.append(check)
    return tuple(checks)
