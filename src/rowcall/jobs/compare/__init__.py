"""Proves that a copy equals its source."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from rowcall.base.errors import SuiteError
from rowcall.base.keywords import keyword_options
from rowcall.base.options import build, convert
from rowcall.comparison.options import CompareSettings
from rowcall.jobs.compare.job import CompareJob
from rowcall.jobs.compare.result import Comparison, Comparisons
from rowcall.jobs.options import CommonOptions, Options, Path
from rowcall.jobs.result import report_writer
from rowcall.kinds.core.keywords import Names, Scalar
from rowcall.sources.source import Source
from rowcall.suite.find_project import connected

__all__ = ["Comparison", "Comparisons", "compare"]


@keyword_options
def compare(
    source: object,
    target: object,
    key: Names = (),
    *,
    ignore: Names = (),
    map: Mapping[str, str] | None = None,
    tolerance: Scalar | Iterable[Scalar] | Mapping[str, Scalar] | None = None,
    cutoff: str | Mapping[str, Scalar] | None = None,
    where: str | None = None,
    tables: Names | None = None,
    strict: bool = False,
    failed_rows: Path | None = None,
    no_segments: bool = False,
    **options: Unpack[CommonOptions],
) -> Comparison | Comparisons:
    """Compare a source or a frame with its copy, the `target`. Columns go by the source's names.

    Args:
        key: The columns that pair the rows.
        ignore: Columns to leave out.
        map: The target's name for each column that was renamed.
        tolerance: How far values may differ, such as 0.01, `1%` or `2s`: for every column, or by column.
        cutoff: A column and the last time that the copy is meant to hold. Newer rows count as pending.
        where: A Spark SQL condition. Only the rows where it is true are compared.
        tables: Names or patterns, to compare each of those tables of a replication.
        strict: Make warnings fail.
        failed_rows: A file for the rows that differ.
        no_segments: Do not search for the segments in which the differences are.
    """
    settings = Options.from_keywords(options).replace(no_segments=no_segments)
    given = {"key": key, "ignore": ignore, "map": map, "tolerance": tolerance, "cutoff": cutoff}
    job = CompareJob(
        _side(source, settings),
        _side(target, settings),
        build(CompareSettings, {name: value for name, value in given.items() if value is not None}),
        settings,
        where,
        strict,
        os.path.expanduser(failed_rows) if failed_rows else None,
    )
    with_reports = report_writer(options, job.inputs, has_other_files=bool(failed_rows))
    if patterns := convert(tables or (), tuple[str, ...], "tables"):
        from rowcall.jobs.compare.tables import compare_each

        return with_reports(compare_each(job, patterns))
    return with_reports(job.run())


def _side(data: Any, options: Options) -> Source:
    """One side's source. The run's source options fill in whatever the side does not set itself."""
    own, shared = connected(Source.from_option(data), options.env), options.reading
    if not own.has_location:
        raise SuiteError('each side needs a "path", a "url" or a "table"')
    if own.path or own.frame:
        shared = shared.replace(table=None, query=None, user=None, password=None, driver=None)
    if own.path or own.url or own.frame:
        shared = shared.replace(catalog=None)
    if own.names_version:
        shared = shared.latest()
    unset = vars(Source())
    if own.table or own.query:
        shared = shared.replace(table=None, query=None)
    return shared.replace(**{name: value for name, value in vars(own).items() if value != unset[name]})
