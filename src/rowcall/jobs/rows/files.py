"""`--failed-rows` and `--clean-rows`. A file that this run does not write is removed, so that none looks current."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.engines.writers import RowFile, write_query
from rowcall.jobs.check import CheckJob
from rowcall.jobs.result import Result
from rowcall.jobs.rows.queries import Sorter
from rowcall.jobs.rows.rules import why_none_is_clean
from rowcall.kinds.core.data import Run
from rowcall.outputs.inputs import is_same_place, refuse_input
from rowcall.sources import storage
from rowcall.sources.dated import on_date
from rowcall.sources.source import Source


def write_rows(job: CheckJob, run: Run, result: Result) -> list[str]:
    """Write each file that can be written, and say what kept the others."""
    problems: list[str] = []
    files = _cleared(job, result, problems)
    sorter = cache(lambda: Sorter(result, run, trusted=True))
    counts = []
    for failed, location in files.items():
        if failed or not why_none_is_clean(result):
            with _noted(problems):
                counts.append(_write(sorter(), location, failed))
    if len(counts) == 2 and sum(counts) - sorter().malformed != result.rows:
        _cleared(job, result, problems)
        problems.append("the row files are not kept: the source, or a rule's answer, changed while they were written")
    return problems


def discard_rows(job: CheckJob, result: Result) -> list[str]:
    """Remove the files of an earlier run."""
    problems: list[str] = []
    _cleared(job, result, problems)
    return problems


def row_notes(job: CheckJob, result: Result) -> tuple[str, ...]:
    """Why there is no file of clean rows, where there is none."""
    why = job.clean_rows and why_none_is_clean(result)
    return (f"{row_files(job)[False]} is not written, since {why}",) if why else ()


def row_files(job: CheckJob) -> dict[bool, str]:
    """The location of the failed rows, under True, and that of the clean ones."""
    given = {True: job.failed_rows, False: job.clean_rows}
    sources = {failed: Source(path=location) for failed, location in given.items() if location}
    return {failed: str((on_date(each, job.period) if job.period else each).path) for failed, each in sources.items()}


def refuse_unknown_formats(job: CheckJob) -> None:
    """Refuse before any work is done."""
    files = list(row_files(job).values())
    for location in files:
        RowFile.named(location)
    if len(files) == 2 and is_same_place(*files):
        raise SuiteError(f"the failed rows and the clean rows cannot both go to {files[0]}")


def _cleared(job: CheckJob, result: Result, problems: list[str]) -> dict[bool, str]:
    """The locations that may be written, with nothing at them any more."""
    files = {}
    with _noted(problems):
        refuse_unknown_formats(job)
        for failed, location in row_files(job).items():
            with _noted(problems):
                refuse_input(location, result.inputs)
                storage.delete(location)
                files[failed] = location
    return files


def _write(sorter: Sorter, location: str, failed: bool) -> int:
    how = RowFile.named(location)
    if how.format == "json" and sorter.has_records:
        return write_query(sorter.table.engine, sorter.records(failed), location, how._replace(format="lines"))
    if layout := getattr(sorter.source, "layout", None):
        # `1,234` means another number between semicolons, so the separator stays.
        keeps = "\t" not in (how.delimiter, layout.delimiter)
        how = how._replace(delimiter=layout.delimiter if keeps else how.delimiter, header=failed or bool(layout.header))
    return write_query(sorter.table.engine, sorter.columns(failed, flat=how.format == "csv"), location, how)


@contextmanager
def _noted(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except RowcallError as error:
        problems.append(str(error))
