"""Profiles an opened table."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rowcall.engines as engines
from rowcall.base.errors import CopyRefused, SourceError, SuiteError
from rowcall.base.period import utc_now
from rowcall.base.record import Record
from rowcall.jobs.options import Options
from rowcall.jobs.profile.column import ColumnProfile
from rowcall.jobs.profile.describe import ColumnReading, describe
from rowcall.jobs.profile.masking import mask_profile
from rowcall.jobs.profile.relationships import Correlated, ProfiledColumn, correlations, keys_and_duplicates
from rowcall.kinds.core.privacy import Masker
from rowcall.kinds.core.private_names import NameMasker, masked_error
from rowcall.kinds.core.run import Run
from rowcall.plan import steps
from rowcall.plan.aggregates import Count
from rowcall.plan.column import Column
from rowcall.plan.examples import Examples
from rowcall.plan.planner import grouped
from rowcall.plan.query import every_column
from rowcall.plan.server import ServerDialect
from rowcall.plan.steps import Steps, ask, together
from rowcall.plan.table import Table
from rowcall.sources.dated import is_dated

_FIRST_ROWS = 2000
_FIRST_CELLS = 400_000


class Survey(Record):
    """Everything that was learnt about a table. What was not looked for is None."""

    rows: int
    profiled: Sequence[ProfiledColumn]
    keys: Sequence[tuple[str, ...]] | None = None
    duplicate_rows: int | None = None  # first copies included
    copies: int = 0
    correlations: Sequence[Correlated] = ()
    approximate: bool = False
    notes: Sequence[str] = ()
    is_whole: bool = True  # no column was left out

    @property
    def columns(self) -> list[ColumnProfile]:
        return [each.profile for each in self.profiled]


@contextmanager
def open_source(data: Any, options: Options) -> Iterator[Run]:
    """Open a source or a frame. One that is slow to read is read once and kept, since many queries follow.

    So is a table of a database that stores rows, where that is allowed, since a copy is quicker than its own queries.
    """
    source = options.source(data)
    if not source.has_location:
        raise SuiteError("there is no data to read: pass a source or a frame")
    if source.date_column:
        raise SuiteError(f'"date_column" is for checks of one date: leave it out, since all of {source} is read here')
    if is_dated(source):
        raise SuiteError(f"{source} stands for many dates: name the files of one, or use * for all")
    with engines.start(options.engine, source) as engine, engine.unchanged():
        try:
            table = engine.open(source)
            if table.slow_to_read and table.names:
                table.read_from(engine.materialize(every_column(table)))
            elif (server := table.server) and server.copies_freely and _is_quicker_to_copy(server.dialect):
                table.prepare(range(len(table.names)))
            yield Run(engine, table, source, utc_now(), Masker(options.privacy, table))
        except SourceError as error:
            raise type(error)(masked_error(error, options.privacy, source)) from None


def _is_quicker_to_copy(dialect: ServerDialect) -> bool:
    return not dialect.is_analytic or dialect.stores_rows


def survey(run: Run, *, approx: bool = False, relations: bool = True) -> Survey:
    """Without `relations`, each column is looked at alone."""
    return steps.run(run.table, lambda: _survey(run, approx, relations))


def _survey(run: Run, approx: bool, relations: bool) -> Steps[Survey]:
    table, masker = run.table, run.masker
    left_out, notes = _out_of_reach(table)
    columns = _every_column(table, left_out)
    work: list[Steps[Any]] = [ask(Count()), _first_values(columns), masker.personal(columns)]
    (rows,), first, personal = yield from together(work)
    readings = list(map(ColumnReading.of, columns, first))
    yield ()  # lets type inference verify its guesses before the costly work starts
    if approx:
        from rowcall.jobs.profile.estimate import SAMPLE_ROWS, estimate

        approx = rows > 2 * SAMPLE_ROWS
    profiles = yield from (estimate if approx else describe)(table, rows, readings)
    show_values = masker.privacy.show_values
    profiled = [
        ProfiledColumn(column, mask_profile(profile, masker.is_private(column), kind, show_values), values)
        for column, profile, kind, values in zip(columns, profiles, personal, first, strict=True)
    ]
    repeated = masker.privacy.no_values and any(
        column.type.kind == "text" and column.name in values for column, values in zip(columns, first, strict=True)
    )
    if names := NameMasker(masker, keys=_common_paths(profiles), repeated=repeated):
        profiled = [each._replace(profile=_renamed(each.profile, names)) for each in profiled]
    found = Survey(rows, profiled, approximate=approx, notes=[*names.notes, *notes], is_whole=not left_out)
    if not relations:
        return found
    if approx:
        return found.replace(correlations=(yield from correlations(profiled)))
    work = [keys_and_duplicates(profiled, rows), correlations(profiled)]
    (keys, duplicates, copies), correlated = yield from together(work)
    if duplicates and left_out:  # those rows may differ in a column that was left out
        return found.replace(correlations=correlated)
    return found.replace(keys=keys, duplicate_rows=duplicates, copies=copies, correlations=correlated)


def _common_paths(profiles: Sequence[ColumnProfile]) -> set[str]:
    """The paths of the fields that most rows have. They describe the data's structure, so they are not private."""
    usual = (each.name for each in profiles if not each.top_level and each.present > max(1, each.rows / 2))
    return {path[: cut.start()] for path in usual for cut in re.finditer(r"[.\[]|$", path)}


def _renamed(profile: ColumnProfile, names: NameMasker) -> ColumnProfile:
    types = {key: names.type(getattr(profile, key)) for key in ("type", "stored_type", "inferred_type")}
    shown = profile.replace(name=names.path(profile.name), **types)
    return profile if (shown.name, shown.type) == (profile.name, profile.type) else shown.replace(renamed=True)


def _out_of_reach(table: Table) -> tuple[list[Column], list[str]]:
    """A database's nested and binary columns, with a note, if the copy that their figures need is not allowed."""
    indexes = [i for i, type in enumerate(table.types) if type.is_nested or type.kind == "binary"]
    try:
        if (server := table.server) and len(indexes) < len(table.names):
            server.refuse_large_copy(indexes)
    except CopyRefused as error:
        return list(map(table.column_at, indexes)), [f"nested and binary columns are left out: {error}"]
    return [], []


def _every_column(table: Table, left_out: Sequence[Column]) -> list[Column]:
    """Each top-level column, followed by the leaves inside it."""
    columns = {column.stored: [column] for column in table.columns()}
    for leaf in table.leaves():
        if leaf.stored not in columns:
            columns[next(part for part in leaf.stored.walk() if part in columns)].append(leaf)
    return [column for family in columns.values() if family[0] not in left_out for column in family]


def _first_values(columns: Sequence[Column]) -> Steps[list[Sequence[Any]]]:
    """Each column's values in the first rows. Those of a nested column are left out."""
    wanted = max(100, min(_FIRST_ROWS, _FIRST_CELLS // max(len(columns), 1)))
    by_list = grouped((column for column in columns if not column.type.is_nested), lambda column: column.each)
    asked = [Examples(tuple(c.value for c in group), wanted, each=group[0].each) for group in by_list]
    found: dict[Column, Sequence[Any]] = {}
    for group, rows in zip(by_list, (yield from ask(*asked)), strict=True):
        found |= zip(group, zip(*rows, strict=True), strict=False)
    return [found.get(column, ()) for column in columns]
