"""Compares every table of a replication."""

from collections.abc import Sequence

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.jobs.compare.job import CompareJob
from rowcall.jobs.compare.result import Comparison, Comparisons
from rowcall.jobs.tables import PLACEHOLDER, for_table, has_placeholder, matching_tables, private_columns
from rowcall.sources import databases


def compare_each(job: CompareJob, patterns: Sequence[str]) -> Comparisons:
    """Each table gets its own engine, so that its temporary data and its snapshot are released before the next."""
    for side in (job.source, job.target):
        if not has_placeholder(side) and (not side.url or side.table or side.query):
            raise SuiteError(
                f"with --tables, {side.unproved()} must be a database with no table named, or hold {PLACEHOLDER}"
            )
    if job.failed_rows and PLACEHOLDER not in job.failed_rows:
        raise SuiteError(f"with --tables, the name of the file for failed rows must hold {PLACEHOLDER}")
    names = matching_tables(job.source, patterns)
    if job.failed_rows:
        sides = (for_table(side, name) for name in names for side in (job.source, job.target))
        job = job.replace(other_inputs=tuple(filter(None, (side.file_location for side in sides))))
    with job.start_engine():  # keeps one Spark session alive for all the tables
        private = private_columns(
            job.options, names, lambda name: [for_table(side, name) for side in (job.source, job.target)]
        )
        results = [_compare_one(job, name, private[name]) for name in names]
    inputs = tuple(dict.fromkeys(place for result in results for place in result.inputs))
    return Comparisons(str(job.source), str(job.target), results, inputs=inputs)


def _compare_one(whole: CompareJob, name: str, private: tuple[str, ...]) -> Comparison:
    job = whole.replace(
        source=for_table(whole.source, name),
        target=for_table(whole.target, name),
        options=whole.options.replace(privacy=whole.options.privacy.replace(private=private)),
        failed_rows=whole.failed_rows and whole.failed_rows.replace(PLACEHOLDER, name.replace("/", "_")),
        table=name,
    )
    job.refuse_bad_output()
    try:
        key = databases.primary_key(job.source) if job.source.url else ()
    except RowcallError as error:
        return job.not_compared("error", str(error))
    return job.replace(settings=job.settings.replace(key=tuple(key) or job.settings.key)).run()
