"""Describes every column of a table, and points at what looks wrong."""

import os
import re
from typing import Unpack

from rowcall.base.keywords import keyword_options
from rowcall.base.secrets import UNPARSED
from rowcall.jobs.options import CommonOptions, Options
from rowcall.jobs.profile.findings import findings
from rowcall.jobs.profile.result import Profile
from rowcall.jobs.profile.table import open_source, survey
from rowcall.jobs.result import report_writer
from rowcall.sources.pandas_index import index_notes
from rowcall.sources.source import Source


@keyword_options
def profile(data: object, *, approx: bool = False, **options: Unpack[CommonOptions]) -> Profile:
    """Profile a source or a frame. With `approx`, some figures of a large table come from a sample."""
    settings = Options.from_keywords(options)
    inputs = inputs_of(settings.source(data))
    with_reports = report_writer(options, inputs)
    with open_source(data, settings) as run:
        found = survey(run, approx=approx)
        defects = run.table.defects()
        result = Profile(
            name_of(run.source),
            str(run.source),
            found.rows,
            found.columns,
            findings(found.rows, found.columns, found.copies, defects, run.table.hidden_rows),
            found.keys,
            found.duplicate_rows,
            found.correlations,
            found.approximate,
            [*run.masker.notes, *found.notes, *index_notes(run.source), *run.engine.snapshot_notes()],
            defects,
            inputs=inputs,
        )
    return with_reports(result)


def name_of(source: Source) -> str:
    """The table's name, or else the last part of the path that is not a glob or a partition, without its extension."""
    parts = reversed(str(source).removeprefix(UNPARSED).partition("?")[0].split("/")) if source.path else ()
    stems = (os.path.splitext(part.removesuffix(".gz").removesuffix(".zst"))[0] for part in parts)
    return source.table or next((stem for stem in stems if re.fullmatch(r"[^*?\[=.][^*?\[=]*", stem)), "data")


def inputs_of(source: Source) -> tuple[str, ...]:
    return tuple(filter(None, [source.file_location]))
