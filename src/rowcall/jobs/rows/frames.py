"""`result.failed_rows()`, `result.clean_rows()` and `result.warned_rows()`."""

from contextlib import suppress
from typing import Any

from rowcall.base.errors import RowcallError
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.result import Result, RowKind
from rowcall.jobs.rows.queries import RowSplitter
from rowcall.jobs.rows.rules import why_none_is_clean
from rowcall.plan import steps
from rowcall.plan.aggregates import Count
from rowcall.sources.source import Frame
from rowcall.sources.versions import is_same_version


def rows_frame(job: CheckJob, result: Result, kind: RowKind) -> Any:
    """The rows as the kind of frame that was checked, or else as an Arrow table. The source is read again."""
    if kind != "failed" and (why := why_none_is_clean(job, result)):
        raise RowcallError(f"no row can be called clean, since {why}")
    given = job.source.frame
    lazy = given is not None and given.library == "polars" and hasattr(given.data, "collect")
    if given and lazy:  # two runs of it need not give its rows in the same order
        job = job.with_data(job.source.replace(frame=Frame(given.data.collect())))
    with job.start_engine() as engine, engine.unchanged():
        run = job.open(engine)
        checked = (result.snapshot or {}).get("version")
        if checked is not None and checked != (engine.snapshot_of(run.source) or {}).get("version"):  # it has moved on
            job = job.with_data(job.source.latest().replace(version=str(checked)))
            run = job.open(engine)
        changed = RowcallError(f"{result.source} has changed since it was checked: check it again")
        if steps.run(run.table, lambda: steps.ask(Count())) != [result.rows]:
            raise changed
        splitter = RowSplitter(job, result, run, same_reading=False, warned=kind == "warned")
        frame = _rows(splitter, job.source.frame, failed=kind != "clean")
        now = {file.path: file for listing in engine.listings.values() for file in listing.files}
        if not all(is_same_version(file, now.get(file.path, file)) for file in result.files if file.has_version):
            raise changed
    return frame.lazy() if lazy else frame


def _rows(splitter: RowSplitter, given: Frame | None, failed: bool) -> Any:
    engine, library = splitter.table.engine, given and given.library
    if library == "pyspark":
        return engine.to_frame(splitter.columns(failed))
    in_memory = given and library in ("pandas", "polars", "pyarrow") and hasattr(given.data, "__len__")
    if given and in_memory and not engine.distributed:
        positions, rules = engine.to_arrow(splitter.positions(failed)).columns
        with suppress(NotImplementedError):  # Arrow cannot take rows of every type
            return _take(given, positions.to_numpy() - 1, {splitter.rules_name: rules} if failed else {})
    table = engine.to_arrow(splitter.columns(failed))
    if library == "duckdb":
        import duckdb

        return duckdb.from_arrow(table)
    return table


def _take(given: Frame, positions: Any, more: dict[str, Any]) -> Any:
    """Take the rows from the caller's own frame, so that their types and any index stay as they are."""
    import pyarrow as pa

    if given.library == "pyarrow":
        table = pa.table(given.data).take(positions)
        for name, values in more.items():
            table = table.append_column(name, values)
        return table
    frame = given.data.to_frame() if len(given.data.shape) == 1 else given.data
    if given.library == "pandas":
        import pandas

        lists = {name: pandas.Series(values.to_pylist(), dtype=object).to_numpy() for name, values in more.items()}
        return frame.iloc[positions].assign(**lists)
    import polars as pl

    return frame[positions].with_columns(pl.Series(name, values) for name, values in more.items())
