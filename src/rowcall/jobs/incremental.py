"""Answers aggregates from states kept for each partition of a table, reading only those that are new or changed."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TypeVar

from rowcall.base.errors import EngineError, RowcallError
from rowcall.base.options import locate, options_of
from rowcall.jobs.personal_states import may_be_stored, personal_columns
from rowcall.kinds.core.private_names import without_folder_values
from rowcall.kinds.core.run import Run
from rowcall.kinds.table import Damage
from rowcall.plan.aggregates import Aggregate, Answer, Count
from rowcall.plan.expr import TRUE, Expr
from rowcall.plan.line_counts import Defects
from rowcall.plan.partitions import NoPartitions, Partition
from rowcall.plan.planner import Outcomes, batches, compute, read_once
from rowcall.plan.table import Table
from rowcall.sources.source import Source
from rowcall.suite.suite import USUAL_HISTORY, Suite
from rowcall.tracking import states
from rowcall.tracking.states import StateSet
from rowcall.tracking.store import History, digest

T = TypeVar("T")

_DEFECTS = "defects"
_KEEP_UNUSED = 86400 * 10**9  # nanoseconds for which unused states stay, in case another run is reading them
# Part of the stored format: the options of a source in the first release, in their order then. Never add to it.
_FIRST_OPTIONS = (
    "url", "format", "table", "query", "user", "password", "driver", "delimiter", "quote", "escape", "encoding",
    "header", "column_names", "header_rows", "skip_footer", "null_values", "types", "date_format", "decimal",
    "timezone", "sheet", "date_column",
)  # fmt: skip


def folder_name(source: Source) -> str:
    """Each way of reading a source has its own folder of states.

    A later option counts only where it is set, so adding one to `Source` leaves the names of stored folders alone.
    The versions of a table share one folder, since they share most of their files.
    """
    given, unset = vars(source.latest()), vars(type(source)())
    later = sorted(options_of(type(source)).keys() - {"path", *_FIRST_OPTIONS})
    first = [given[name] for name in _FIRST_OPTIONS]
    return digest(first + [[name, given[name]] for name in later if given[name] != unset[name]])


class Incremental:
    """States are only an optimisation. When they cannot be used, the data is read in full and a note says why."""

    def __init__(self, suite: Suite, run: Run, notes: list[str]) -> None:
        self.run, self.notes = run, notes
        home = suite.history or locate(USUAL_HISTORY, os.path.dirname(suite.file or ""))
        self.folder = f"{History(home, suite.name).folder}/states/{folder_name(run.source)}"
        self.partitions: dict[str, Partition] = {}  # each under its key, a digest of its id and version
        self.stored: list[StateSet] = []
        try:
            self.partitions = {digest(each.stored_as or (each.id, each.version)): each for each in _partitions(run)}
        except NoPartitions as need:
            notes.append(f"{run.source} was read in full: states need {need}")
            return
        self.stored, problems = states.find_sets(self.folder)
        notes += problems
        old = [each for each in self.stored if each.written < time.time_ns() - _KEEP_UNUSED]
        _remove(each for each in old if self.partitions.keys().isdisjoint(each.partitions))

    def compute(self, table: Table, asked: Sequence[Aggregate]) -> Outcomes:
        found: Outcomes = {}
        if self.partitions:
            try:
                storable = [each for each in dict.fromkeys(asked) if may_be_stored(each, self.run.masker)]
                found |= self._from_states(self._without_personal_data(storable))
                found |= {each: {(): self._defects()} for each in asked if isinstance(each, Damage) and table.is_text}
            except EngineError:
                raise
            except RowcallError as error:
                found, self.partitions = compute(table, asked), {}
                if not any(isinstance(outcome, RowcallError) for outcome in found.values()):
                    self.notes.append(f"the data was read in full, since the states could not be used: {error}")
        return found | compute(table, [each for each in asked if each not in found])

    def _without_personal_data(self, asked: Sequence[Aggregate]) -> Sequence[Aggregate]:
        """Leave out the aggregates whose new states would hold personal data, which is masked everywhere else."""
        if self.run.masker.privacy.show_values:
            return asked
        table, personal = self.run.table, dict[Aggregate, str]()
        for new, group in self._by_missing(asked, lambda each: self._columns([each])).items():
            personal |= personal_columns(table, group, partial(self._per_partition, new))
        for name in personal.values():
            note = f"{name} holds what looks like personal data, so no state holds its values and it was read in full"
            if (note := f"{note}. --show-values lifts this") not in self.notes:
                self.notes.append(note)
        return [each for each in asked if each not in personal]

    def _columns(self, batch: Sequence[Aggregate]) -> list[str]:
        return states.state_columns(self.run.table, batch, next(iter(self.partitions.values())).column_ids)

    def _find_states(self, columns: Sequence[str]) -> tuple[list[tuple[StateSet, set[str]]], tuple[str, ...]]:
        """The sets that hold these states, each with the keys to take from it, and the keys that no set has."""
        found, left = [], dict.fromkeys(self.partitions)
        for each in self.stored:
            if each.columns.issuperset(columns) and (keys := left.keys() & each.partitions.keys()):
                found.append((each, keys))
                left = {key: None for key in left if key not in keys}
        return found, tuple(left)

    def _by_missing(self, work: Sequence[T], columns: Callable[[T], Sequence[str]]) -> dict[tuple[str, ...], list[T]]:
        """Group the work that lacks some states by the keys of the partitions that must be read for it."""
        by_keys: dict[tuple[str, ...], list[T]] = {}
        for each in work:
            if new := self._find_states(columns(each))[1]:
                by_keys.setdefault(new, []).append(each)
        return by_keys

    def _from_states(self, asked: Sequence[Aggregate]) -> dict[Aggregate, Answer]:
        engine = self.run.table.engine
        passes = [(batch, self._columns(batch)) for batch in batches(asked)]
        for new, group in self._by_missing(passes, lambda each: each[1]).items():
            self._compute_and_store(new, group)
        found: dict[Aggregate, Answer] = {}
        for batch, columns in passes:
            sets = self._find_states(columns)[0]
            try:
                found |= states.merge(engine, states.stored_rows(engine, sets), batch, columns)
            except EngineError:
                raise
            except RowcallError:
                _remove(each for each, _ in sets)  # so that the next run makes them afresh
                raise
        return found

    def _compute_and_store(self, new: Sequence[str], passes: Sequence[tuple[list[Aggregate], list[str]]]) -> None:
        """Run the passes on those partitions, and store their states."""
        table, rewritten = self._per_partition(new, [each for batch, _ in passes for each in batch])
        ids = {key: self.partitions[key].id for key in new}
        with ExitStack() as stack:
            if table.slow_to_read and len(passes) > 1:
                table, narrowed = stack.enter_context(read_once(table, list(rewritten.values())))
                rewritten = {each: narrowed[by_partition] for each, by_partition in rewritten.items()}
            for batch, columns in passes:
                self.stored.insert(
                    0, states.store(table, [rewritten[each] for each in batch], columns, self.folder, ids)
                )

    def _per_partition(
        self, new: Sequence[str], asked: Sequence[Aggregate]
    ) -> tuple[Table, dict[Aggregate, Aggregate]]:
        """A table that has those partitions, and each aggregate rewritten to give an answer for each partition."""
        whole, subset = self.run.table, self._table_of(new)
        positions = {name: index for index, name in enumerate(subset.names)}
        moved: dict[Expr, Expr] = {}
        for column in states.columns_read(expr for each in asked for expr in each.inputs()):
            index = positions.get(whole.names[column.value])
            if index is None or subset.stored_type(index) != column.type:
                subset, moved = whole, {}  # the other partitions decide this column's type
                break
            moved[column] = subset.column_at(index).stored
        has_others = subset is whole and len(new) < len(self.partitions)
        only = whole.partition_id.is_in(self.partitions[key].id for key in new) if has_others else TRUE
        by = (subset.partition_id,)
        return subset, {each: each.rewrite(lambda expr: expr.swap(moved.get)).within(only, by) for each in asked}

    def _table_of(self, keys: Sequence[str]) -> Table:
        whole = self.run.table
        return whole if len(keys) == len(self.partitions) else whole.of_partitions([self.partitions[k] for k in keys])

    def _defects(self) -> Defects:
        if new := self._find_states([_DEFECTS])[1]:
            together = self._table_of(new).defects()
            if not any(together._replace(header=0)) and together.header in (None, 0, len(new)):  # no need to open each
                facts = dict.fromkeys(new, Defects(header=together.header and 1))
            else:
                facts = {key: self._table_of([key]).defects() for key in new}
            self.stored.insert(0, states.new_set(self.folder, dict.fromkeys(new, ""), [_DEFECTS])._replace(facts=facts))
            states.write_list(self.stored[0])
        known = {key: each.facts.get(key) for each, keys in self._find_states([_DEFECTS])[0] for key in keys}
        found = [(partition.id, Defects(*known[key] or ())) for key, partition in self.partitions.items()]
        return Defects.joined([each._replace(lines=[(id, line) for _, line in each.lines]) for id, each in found])


def _partitions(run: Run) -> Sequence[Partition]:
    """States hold the ids of their partitions, so those must not be private."""
    partitions, masker = run.table.partitions(), run.masker
    is_public = may_be_stored(Count(by=(run.table.partition_id,)), masker)
    if not is_public or any(without_folder_values(each.id, masker.privacy) != each.id for each in partitions):
        raise NoPartitions("to name the files or partitions, and those names hold private values")
    return partitions


def _remove(sets: Iterable[StateSet]) -> None:
    for each in sets:
        with suppress(RowcallError):
            states.remove_set(each)
