"""Writes the files of failed, clean and warned rows. An earlier run's file is removed unless this run replaces it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import combinations

from rowcall.base.errors import CopyRefused, RowcallError, SourceError, SuiteError
from rowcall.base.secrets import redact_url
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.result import Result, RowKind
from rowcall.jobs.rows.queries import RowSplitter
from rowcall.jobs.rows.rules import failures_without_rows, why_none_is_clean
from rowcall.kinds.core.run import Run
from rowcall.outputs.files import Output
from rowcall.outputs.inputs import is_same_place
from rowcall.plan.row_file import RowFile
from rowcall.sources import storage
from rowcall.sources.dated import on_date
from rowcall.sources.source import Source


def write_rows(job: CheckJob, run: Run | None, result: Result) -> Result:
    """Write the row files, and add any problem to the result. With no `run`, only remove an earlier run's files."""
    problems: list[str] = []
    for kind, location in _locations(job).items():
        if kind != "failed" and (why := why_none_is_clean(job, result)):
            result = result.with_notes(f"{redact_url(location)} is not written, since {why}")
    if run:
        for name in failures_without_rows(job, result):
            result = result.with_notes(f"{name} failed, but its rows count as clean: use satisfies to split rows")
        _write_files(job, run, result, problems)
    else:
        for output in _outputs(job, result).values():
            with _collecting(problems):
                output.refuse_if_unsafe()
                if not output.remove_stale():
                    note = f"{redact_url(output.location)} is not from this run. It is left as it was"
                    result = result.with_notes(note)
    return result.replace(inputs=(*result.inputs, *_locations(job).values())).with_problems(*problems)


def _write_files(job: CheckJob, run: Run, result: Result, problems: list[str]) -> None:
    outputs = {}
    with _collecting(problems):
        refuse_bad_locations(job)  # two names may become the same once the date is filled in
        outputs = _outputs(job, result)
    splitter = cache(lambda warned: RowSplitter(job, result, run, same_reading=True, warned=warned))
    counts = {}
    for kind, output in outputs.items():
        with _collecting(problems):
            if kind == "failed" or not why_none_is_clean(job, result):
                with _explaining_refusal(kind), output.replacing() as location:
                    counts[kind] = _write(splitter(kind == "warned"), location, failed=kind != "clean")
            else:
                output.remove()
    has_both = {"failed", "clean"} <= counts.keys()
    miscounted = has_both and counts["failed"] + counts["clean"] - splitter(False).malformed != result.rows
    if miscounted or (counts and problems and _has_changed(run)):
        for output in outputs.values():
            with _collecting(problems):
                output.remove()
        problems.append("the row files are not kept: the source, or a rule's answer, changed while they were written")


def _locations(job: CheckJob) -> dict[RowKind, str]:
    """The row files, with the date filled in."""
    sources = {kind: Source(path=location) for kind, location in job.row_files.items()}
    return {kind: str((on_date(each, job.period) if job.period else each).path) for kind, each in sources.items()}


def refuse_bad_locations(job: CheckJob) -> None:
    """Refuse an unknown format or storage, or one file for two kinds of rows, before any work is done."""
    files = _locations(job)
    for location in files.values():
        storage.refuse_unsupported(location)
        RowFile.named(location)
    for one, other in combinations(files, 2):
        if is_same_place(files[one], files[other]):
            raise SuiteError(f"the {one} rows and the {other} rows cannot both go to {files[one]}")


def _has_changed(run: Run) -> bool:
    try:
        run.table.engine.confirm_unchanged()
    except SourceError:
        return True
    return False


def _outputs(job: CheckJob, result: Result) -> dict[RowKind, Output]:
    shared = set(job.other_inputs)
    own = [each for each in result.inputs if each not in shared]
    output = partial(Output, inputs=own, unread=job.unread, others=job.other_inputs)
    return {
        kind: output(location, "clean rows" if kind == "clean" else "failed rows")
        for kind, location in _locations(job).items()
    }


def _write(splitter: RowSplitter, location: str, failed: bool) -> int:
    engine, how = splitter.table.engine, RowFile.named(location)
    if how.format == "json" and (record := splitter.source.record) is not None:
        return engine.write_rows(splitter.records(record, failed), location, how._replace(format="lines"))
    if delimiter := splitter.source.delimiter:
        # `1,234` means another number between semicolons, so the separator stays.
        keeps = "\t" not in (how.delimiter, delimiter)
        how = how._replace(delimiter=delimiter if keeps else how.delimiter, header=failed or splitter.source.has_header)
    return engine.write_rows(splitter.columns(failed, flat=how.format == "csv"), location, how)


@contextmanager
def _explaining_refusal(kind: RowKind) -> Iterator[None]:
    try:
        yield
    except CopyRefused as error:
        raise CopyRefused(
            f"--{kind}-rows needs a copy of the database's rows, but {error.limit or error}. "
            f"Allow the copy, or leave out --{kind}-rows"
        ) from None


@contextmanager
def _collecting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except RowcallError as error:
        problems.append(str(error))
