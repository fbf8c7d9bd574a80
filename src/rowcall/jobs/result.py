"""What a job returns."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from rowcall.base.documents import EXIT_CODES, FORMAT, Document, RunStatus, dumps, plain, worst
from rowcall.base.errors import RowcallError
from rowcall.base.files import File
from rowcall.base.options import convert
from rowcall.base.record import Record
from rowcall.kinds.core.evaluate import CheckResult
from rowcall.suite.suite import Suite

if TYPE_CHECKING:
    from rowcall.jobs.alert_delivery import Due

R = TypeVar("R", bound="Reportable")
RowKind = Literal["failed", "clean", "warned"]  # the warned rows are the clean ones that broke a `warn` rule
ROW_FILES: dict[str, RowKind] = {"failed_rows": "failed", "clean_rows": "clean", "warned_rows": "warned"}  # by option


class Reportable(Record):
    """A job's result. Every output is made from its document."""

    inputs: tuple[str, ...] = field(default=(), kw_only=True, repr=False)  # the files that no output may replace
    unread: tuple[str, ...] = field(default=(), kw_only=True, repr=False)  # see `Output.unread`

    def to_dict(self) -> Document:
        """The result document."""
        raise NotImplementedError

    def text(self, width: int = 100, colour: bool = False) -> str:
        """The result as a terminal shows it."""
        raise NotImplementedError

    @property
    def exit_code(self) -> int:
        """What the command would exit with: 0, 1 for `fail` or 2 for `error`."""
        return EXIT_CODES[getattr(self, "status", "pass")]

    def to_json(self, indent: int | None = None) -> str:
        """The result document as JSON."""
        return dumps(self.to_dict(), indent)

    def report(self, *files: str | os.PathLike[str], force: bool = False) -> None:
        """Write reports, each in the format that its ending names. One that cannot be written stops no other.

        Without `force`, a report replaces only an empty file or another report.
        """
        from rowcall.outputs.reports import write_reports

        if problems := write_reports(
            self.to_dict(), [os.path.expanduser(file) for file in files], self.inputs, force, self.unread
        ):
            raise RowcallError("; ".join(problems))

    def raise_if_failed(self) -> None:
        """On `fail` and `error`, raise an AssertionError that reads like the terminal result."""
        __tracebackhide__ = True  # pytest shows the caller's line instead
        if not self:
            raise AssertionError(self.text())

    def __bool__(self) -> bool:
        return self.exit_code == 0

    def __str__(self) -> str:
        return self.text()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from rowcall.outputs.reports import notebook_html

        return notebook_html(self.to_dict())


def report_writer(options: Mapping[str, Any], inputs: Sequence[str], has_other_files: bool = False) -> Callable[[R], R]:
    """A function that writes the reports that the `report` option names, and returns the result that it is given.

    Call this before any work is done, since it refuses the files that could not be written.
    """
    files, force = convert(options.get("report", ()), tuple[str, ...], "report"), options.get("force", False)
    if files:
        from rowcall.outputs.files import Output
        from rowcall.outputs.reports import refuse_early

        refuse_early([Output(file, "report", inputs, force) for file in files], has_other_files)

    def write(result: R) -> R:
        if files:
            result.report(*files, force=force)
        return result

    return write


class Result(Reportable):
    """A suite's result. `result["mean(amount)"]` is a check or a metric by name."""

    name: str
    """The suite's name."""
    status: RunStatus
    """`pass`, `warn`, `fail` or `error`."""
    rows: int | None = None
    """The number of rows. None if the source could not be read."""
    checks: tuple[CheckResult, ...] = ()
    """A `CheckResult` for each check."""
    metrics: tuple[CheckResult, ...] = ()
    """A `CheckResult` for each metric that was only recorded."""
    source: str = ""
    """Where the data is, without credentials."""
    column_count: int | None = None
    """The number of top-level columns."""
    date: str | None = None
    """The day or hour that was checked."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """The run's tags."""
    message: str | None = None
    """What kept the whole run from passing, such as a missing source or a file that was not written."""
    notes: tuple[str, ...] = ()
    """Remarks that leave the status alone."""
    snapshot: Mapping[str, Any] | None = None
    """Of a Delta or Iceberg table, the `version` that was read, with its `time`, `branch` and `metadata_file`."""
    batch: Mapping[str, Any] | None = None
    """Of a stream's batch, its `id` and the id of its `query`."""
    database: Mapping[str, int] | None = None
    """If a database was read, the number of `queries` of its tables, and the `rows_fetched` by them."""
    trends: Mapping[str, Any] = field(default_factory=dict)
    """For each name, the latest [period, value] pairs from the history."""
    owner: str | None = None
    """The suite's owner."""
    description: str | None = None
    """The suite's description."""
    labels: tuple[str, ...] = ()
    """The suite's labels."""
    environment: str | None = None
    """The project's environment, if one was named."""
    version_notes: tuple[str, ...] = field(default=(), repr=False)  # the notes on which version of a table was read
    files: tuple[File, ...] = field(default=(), repr=False)  # the versions that were checked
    due: "tuple[Due, ...]" = field(default=(), repr=False, compare=False)  # the alerts for `send_alerts` to post
    # Reads the source again, for the failed rows or the clean ones.
    read_rows: "Callable[[Result, RowKind], Any] | None" = field(default=None, repr=False, compare=False)

    def to_dict(self) -> Document:
        document = {"format": FORMAT, "name": self.name, "status": self.status, "rows": self.rows}
        extra: tuple[str, ...] = ("source", "column_count", "date", "tags", "message", "notes", "trends")
        extra += ("owner", "description", "labels", "environment", "snapshot", "batch", "database")
        return document | {
            "checks": [check.to_dict() for check in self.checks],
            "metrics": [metric.to_dict(judged=False) for metric in self.metrics],
            **{key: plain(value) for key in extra if (value := getattr(self, key))},
        }

    def text(self, width: int = 100, colour: bool = False) -> str:
        from rowcall.outputs.terminal import check_text

        return check_text(self.to_dict(), width, colour)

    def __getitem__(self, name: str) -> CheckResult:
        return {each.name: each for each in (*self.metrics, *self.checks)}[name]

    def described_by(self, suite: Suite) -> "Result":
        # Its checks inherit the suite's owner and labels.
        def inherit(check: CheckResult) -> CheckResult:
            labels = tuple(dict.fromkeys(suite.labels + check.labels))
            return check.replace(owner=check.owner or suite.owner, labels=labels) if suite.owner or labels else check

        about = {key: getattr(suite, key) for key in ("owner", "description", "labels", "environment")}
        return self.replace(checks=tuple(map(inherit, self.checks)), metrics=tuple(map(inherit, self.metrics)), **about)

    def with_notes(self, *notes: str) -> "Result":
        return self.replace(notes=(*self.notes, *notes))

    def with_problems(self, *problems: str) -> "Result":
        # Something that could not be written makes the run an error.
        message = "; ".join(filter(None, [self.message, *problems]))
        return self.replace(status="error", message=message) if problems else self

    def to_pandas(self) -> Any:
        """A row for each check and metric."""
        import pandas

        document = self.to_dict()
        return pandas.DataFrame(document["checks"] + document["metrics"])

    def failed_rows(self) -> Any:
        """A frame of the rows that broke a row rule of severity `error`, with the rules that each broke."""
        return self._rows("failed")

    def clean_rows(self) -> Any:
        """A frame of all the other rows."""
        return self._rows("clean")

    def warned_rows(self) -> Any:
        """A frame of the clean rows that broke a row rule of severity `warn`, with the rules that each broke."""
        return self._rows("warned")

    def _rows(self, kind: RowKind) -> Any:
        if self.read_rows is None or self.column_count is None:
            raise RowcallError(f"there are no rows to return: {self.message}")
        return self.read_rows(self, kind)


class Summary(Reportable):
    """The results of several suites, or of one suite on several dates. `summary["orders"]` is a suite's by name."""

    results: tuple[Result, ...]
    """A `Result` for each."""
    status: RunStatus
    """The worst of their statuses."""

    @classmethod
    def of(cls, results: Sequence[Result]) -> "Summary":
        inputs = tuple(dict.fromkeys(path for result in results for path in result.inputs))
        unread = tuple({path for result in results for path in result.unread})
        return cls(tuple(results), worst(result.status for result in results), inputs=inputs, unread=unread)

    def to_dict(self) -> Document:
        return {"format": FORMAT, "status": self.status, "suites": [result.to_dict() for result in self.results]}

    def text(self, width: int = 100, colour: bool = False) -> str:
        from rowcall.outputs.terminal import summary_text

        def news(result: Result) -> Result:  # which version of a table was read is no news, if it passed
            known = result.version_notes if result.status == "pass" else ()
            return result.replace(notes=tuple(note for note in result.notes if note not in known))

        return summary_text(self.replace(results=tuple(map(news, self.results))).to_dict(), width, colour)

    def __getitem__(self, name: str) -> Result:
        return {result.name: result for result in self.results}[name]
