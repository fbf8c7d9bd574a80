"""The options that jobs share: as keyword arguments, and as the records that those become."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import field
from datetime import date as Date
from typing import Annotated, Any, Literal, TypedDict, TypeVar

from rowcall.base.options import build, options_of
from rowcall.base.record import Record
from rowcall.base.spark import SparkSettings
from rowcall.engines.settings import EngineSettings
from rowcall.kinds.core.keywords import Names
from rowcall.kinds.core.privacy import Privacy
from rowcall.sources.source import Format, Source
from rowcall.suite.find_project import connected

R = TypeVar("R", bound=Record)
Path = str | os.PathLike[str]


class ReadOptions(TypedDict, total=False):
    """The options of every job that reads data: the engine, private values, and how to read the source."""

    engine: Annotated[
        Literal["duckdb", "database", "spark"] | None,
        "By default DuckDB, with a database's server doing all that it can, or Spark for a Spark frame or session. "
        "For a database, `duckdb` copies the columns, and `database` forbids that.",
    ]
    memory: Annotated[str | None, "DuckDB's budget, such as `2GB`. By default, half of what the machine allows."]
    threads: Annotated[int | None, "By default, the number of cores."]
    spark: Annotated[Mapping[str, Any] | SparkSettings | None, "Spark's settings, such as `master` and `conf`."]
    session: Annotated[object, "A Spark session to run in. rowcall does not stop it."]
    env: Annotated[str | None, "The project's environment. By default, the one that ROWCALL_ENV names, if any."]
    progress: Annotated[bool, "Show the progress of a long run on stderr.", False]

    private: Annotated[Names | None, "Columns whose values appear in no output."]
    no_values: Annotated[bool, "Make every column private.", False]
    show_values: Annotated[bool, "Do not mask emails, phone numbers, card numbers and the like.", False]

    format: Annotated[Format | None, "The format of the files. By default, their names tell."]
    table: Annotated[str | None, "A table of the database, of the Iceberg catalog or of Spark's catalog."]
    catalog: Annotated[str | None, "The Iceberg catalog that has the table, by its name in PyIceberg's settings."]
    version: Annotated[int | str | None, "The version of a Delta table, or the snapshot or tag of an Iceberg table."]
    as_of: Annotated[str | Date | None, "Read a Delta or Iceberg table as it was at this time."]
    branch: Annotated[str | None, "The branch of an Iceberg table."]
    query: Annotated[str | None, "A SELECT in the database's own SQL, in place of a table."]
    user: Annotated[str | None, "The database user. It wins over the URL's."]
    password: Annotated[str | None, "The database password. It wins over the URL's."]
    driver: Annotated[str | None, "A SQLAlchemy driver such as `pyodbc`, or on Spark a Java class."]
    timeout: Annotated[float | str | None, "How long a database may take over one query: seconds, or such as `10m`."]
    copy_limit: Annotated[int | None, "The most rows that may be copied from a database."]
    delimiter: Annotated[str | None, "The separator of a CSV file. By default, the one that fits best."]
    quote: Annotated[str | None, "Its quote character, or an empty string for none. By default, the double quote."]
    escape: Annotated[str | None, "What precedes a quote or a delimiter inside a value."]
    encoding: Annotated[str | None, "The encoding of a text file. By default, UTF-8."]
    header: Annotated[bool | None, "Whether the file has a header. By default it has."]
    column_names: Annotated[Names | None, "The names of the columns, in order. By default, the header's."]
    skip_rows: Annotated[int | None, "Lines to leave off the top of each file. By default, titles and comments."]
    header_rows: Annotated[int | None, "The number of rows that the header takes up."]
    skip_footer: Annotated[int | None, "Lines to leave off the end of each file."]
    keep_totals: Annotated[bool | None, "Read rows of totals as data. By default they are refused."]
    null_values: Annotated[Names | None, "Values that mean null in every column."]
    types: Annotated[Mapping[str, str] | None, "A type for each column, such as `text` or `decimal(10,2)`."]
    date_format: Annotated[str | Mapping[str, str] | None, "A format such as `%d/%m/%Y`, or one for each column."]
    decimal: Annotated[Literal[".", ","] | None, "The decimal mark. By default, the values tell."]
    timezone: Annotated[
        str | Mapping[str, str] | None,
        "The zone of timestamps with no offset, or one for each column. By default, UTC.",
    ]
    sheet: Annotated[str | None, "The sheet of a workbook. By default, the first that is shown."]
    date_column: Annotated[str | None, "The column by which a run for one date chooses its rows. Not for `profile`."]


class _LocationOptions(ReadOptions, total=False):
    path: Annotated[Path | None, "Files to read in place of the source's own."]
    url: Annotated[str | None, "A database to read in place of the source's own."]


class CommonOptions(_LocationOptions, total=False):
    """The options that `check`, `measure`, `profile`, `suggest` and `compare` all take."""

    report: Annotated[Path | Iterable[Path], "Reports to write: .html, .ipynb, .md, .json, .csv or .xml.", ()]
    force: Annotated[bool, "Let a report replace a file that is not a report.", False]


class RunOptions(_LocationOptions, total=False):
    """The options for running a suite. They win over the suite's own keys."""

    name: Annotated[str | None, "The name of the suite, in the result and the history."]
    date: Annotated[str | Date | None, "The day or hour to check, such as `2026-03-01` or `yesterday`."]
    now: Annotated[str | Date | None, "The time to take as the present, as for `freshness`."]
    strict: Annotated[bool, "Make warnings fail the run.", False]
    allow_empty: Annotated[bool | None, "Whether a check may have nothing to judge."]
    history: Annotated[Path | None, "The folder that keeps the results of runs."]
    incremental: Annotated[bool | None, "Keep states, and read only new or changed files."]
    tags: Annotated[Mapping[str, object] | None, "Labels for the run. Each set has its own series in the history."]
    refs: Annotated[Mapping[str, object] | None, "Further sources that SQL may name as tables."]
    server: Annotated[str | None, "For a data contract, the one of its `servers` whose data to check."]
    failed_rows: Annotated[Path | None, "A file for the rows that break a rule."]
    clean_rows: Annotated[Path | None, "A file for all the other rows."]
    no_segments: Annotated[bool, "Do not search for the segments in which the failing rows are.", False]
    warned_rows: Annotated[Path | None, "A file for the clean rows that break a rule of severity `warn`."]


class CheckOptions(RunOptions, CommonOptions, total=False):
    """The options of `check` and `measure`."""


class Options(Record):
    engine: EngineSettings = field(default_factory=EngineSettings)
    privacy: Privacy = field(default_factory=Privacy)
    reading: Source = field(default_factory=Source)  # source options, with no location
    env: str | None = None
    no_segments: bool = False

    @classmethod
    def from_keywords(cls, given: Mapping[str, Any]) -> "Options":
        """From the `ReadOptions` among some keyword arguments. None means unset."""

        def part(record: type[R]) -> R:
            return build(record, {k: v for k, v in given.items() if k in options_of(record) and v is not None})

        return cls(part(EngineSettings), part(Privacy), part(Source), given.get("env"), bool(given.get("no_segments")))

    def source(self, data: Any, defaults: Source | None = None) -> Source:
        """The source for `data`. These options override its own, and its own override the `defaults`."""
        own = defaults if data is None else connected(Source.from_option(data), self.env).over(defaults)
        return connected(self.reading, self.env).over(own)
