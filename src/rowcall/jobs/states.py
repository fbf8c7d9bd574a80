"""States that Python callers work out, save, load and merge by hand."""

import os
import shutil
import weakref
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any, Unpack

from rowcall.base import wording
from rowcall.base.documents import dumps
from rowcall.base.errors import CheckError, SourceError, SuiteError
from rowcall.base.keywords import keyword_options
from rowcall.base.tempfolders import temporary_folder
from rowcall.jobs.api import SuiteLike, check_job, suite_of
from rowcall.jobs.check import judge
from rowcall.jobs.options import RunOptions
from rowcall.jobs.personal_states import may_be_stored, personal_columns, personal_names
from rowcall.jobs.result import Result
from rowcall.kinds.core.check import Check, Checks, every_check
from rowcall.kinds.core.privacy import Masker
from rowcall.kinds.core.run import Run
from rowcall.kinds.core.user_sql import as_saved
from rowcall.kinds.table import RowCount
from rowcall.outputs.files import Output
from rowcall.plan import steps
from rowcall.plan.aggregates import Aggregate, Given
from rowcall.plan.column import Column, Readable
from rowcall.plan.engine import TableEngine
from rowcall.plan.examples import Examples
from rowcall.plan.expr import FALSE, Expr, literal
from rowcall.plan.planner import Outcomes, batches, compute
from rowcall.plan.query import prepare_and_select
from rowcall.plan.subqueries import stored_name
from rowcall.plan.table import Table
from rowcall.plan.types import DataType
from rowcall.sources import storage
from rowcall.tracking import states
from rowcall.tracking.states import StateSet

_WHOLE = "data"  # the one partition that a part has
_LIST = "states.parts"


class States:
    """The states of some checks or metrics, for some parts of a table. They can be judged without the data.

    >>> both = States.of("march.parquet", checks).merge(States.load("states/february"))
    >>> both.check(checks)
    """

    def __init__(
        self,
        types: Mapping[str, DataType],
        parts: Sequence[Sequence[StateSet]],
        *owners: object,
        inputs: Sequence[str] = (),
        personal: Iterable[str] = (),
    ) -> None:
        self._inputs = inputs  # the files that the states came from, which `save` may not overwrite
        self._personal = sorted(set(personal))  # the columns whose personal data they hold
        self._types = dict(types)
        self._parts, self._owners = parts, owners  # the owners keep temporary files alive

    @classmethod
    @keyword_options
    def of(
        cls, data: object, checks: SuiteLike = (), *, metrics: Checks = (), **options: Unpack[RunOptions]
    ) -> "States":
        """Work out the states that the checks and metrics need. The options are those of `check`, but for reports."""
        suite = suite_of(checks, metrics)
        # An empty result is explained by the row count of its filter. Store that count now, as a merge may need it.
        filters = dict.fromkeys(each.where for each in every_check(suite.checks_and_metrics) if each.where)
        suite = suite.replace(metrics=(*suite.metrics, *(Check(RowCount(), where=where) for where in filters)))
        job = check_job(suite, data, **options).for_period(None)
        folder, sets = _TemporaryFolder(), []
        with job.start_engine() as engine:
            source = job.open(engine)
            types = _verified_types(source.table)
            if source.table.defects().malformed:
                raise SourceError(f"{source.source} has malformed lines, which its states would leave out")
            table = _table_of_types(engine, types, source.table)
            run = source.replace(table=table, masker=Masker(job.privacy, table))
            personal = set() if run.masker.privacy.show_values else personal_names(types)

            def record(table: Table, asked: Sequence[Aggregate]) -> Outcomes:
                storable = [each for each in asked if may_be_stored(each, run.masker)]
                if not run.masker.privacy.show_values:
                    personal.update(personal_columns(table, storable).values())
                for batch in batches(storable):
                    columns = states.state_columns(table, as_saved(run, batch))
                    as_one = [each.within(by=(literal(_WHOLE),)) for each in batch]
                    sets.append(states.store(table, as_one, columns, folder.path, {_WHOLE: _WHOLE}))
                return _answer_from_states(run, [sets], asked)

            result = judge(job.for_columns(table), run, record)
        if broken := next((each for each in (*result.checks, *result.metrics) if each.status == "error"), None):
            raise CheckError(f"{broken.name}: {broken.message}")
        return cls(types, [sets], folder, inputs=job.inputs, personal=personal)

    def merge(self, *others: "States") -> "States":
        """The states of all their rows together."""
        everything = (self, *others)
        parts = [part for each in everything for part in each._parts]
        if len({tuple(state_set.name for state_set in part) for part in parts}) < len(parts):
            raise SuiteError("these states have a part in common, whose rows would count twice")
        types = {name: type for each in everything for name, type in each._types.items()}
        inputs = [place for each in everything for place in each._inputs]
        personal = [name for each in everything for name in each._personal]
        return States(types, parts, *everything, inputs=inputs, personal=personal)

    @keyword_options
    def check(self, checks: SuiteLike = (), *, metrics: Checks = (), **options: Unpack[RunOptions]) -> Result:
        """Judge any checks whose states these hold. There are no example rows."""
        job = check_job(suite_of(checks, metrics), "states", **options).for_period(None)
        with job.start_engine() as engine:
            assert job.now
            table = _table_of_types(engine, self._types, None)
            run = Run(engine, table, job.source, job.now, Masker(job.privacy, table), job.suite.allow_empty)
            return judge(job.for_columns(table), run, lambda table, asked: _answer_from_states(run, self._parts, asked))

    @keyword_options
    def measure(self, metrics: Checks, **options: Unpack[RunOptions]) -> Result:
        """Work out any metrics whose states these hold."""
        return self.check(metrics=metrics, **options)

    def save(self, location: str | os.PathLike[str], *, force: bool = False) -> None:
        """Copy them to a folder on any storage. States that were saved there before are superseded.

        Only `force` replaces a file that has the name of their list and is something else.
        """
        if self._personal:
            raise SuiteError(
                f"these states were not saved, as they hold values of {wording.listing(self._personal)} that look like "
                "personal data. To store those as they are, work the states out with show_values=True"
            )
        folder = os.path.expanduser(location)
        listing = Output(f"{folder}/{_LIST}", "states", self._inputs, force)
        listing.refuse_if_unsafe()
        for state_set in (state_set for part in self._parts for state_set in part):
            copy = state_set._replace(location=f"{folder}/{state_set.name}")
            for file in storage.find(state_set.location):
                path = f"{copy.location}/{storage.file_name(file.path)}"
                with storage.open_file(file.path) as old, storage.writing(path) as draft, open(draft, "wb") as new:
                    shutil.copyfileobj(old, new)
            states.write_list(copy)
        parts = [[state_set.name for state_set in part] for part in self._parts]
        types = {name: asdict(type) for name, type in self._types.items()}
        listing.write(dumps(states.with_checksum({"types": types, "parts": parts})).encode(errors="backslashreplace"))

    @classmethod
    def load(cls, location: str | os.PathLike[str]) -> "States":
        """Read states from the folder that `save` wrote."""
        folder = os.path.expanduser(location)
        listed = states.read_checked(f"{folder}/{_LIST}", types=dict, parts=list)
        found, problems = states.find_sets(folder)
        by_name = {state_set.name: state_set for state_set in found}
        if lost := next((name for part in listed["parts"] for name in part if name not in by_name), None):
            raise SourceError(problems[0] if problems else f"{folder}/{lost}.json is missing")
        states.refuse_damaged([by_name[name] for part in listed["parts"] for name in part])
        types = {name: _data_type(type) for name, type in listed["types"].items()}
        return cls(types, [[by_name[name] for name in part] for part in listed["parts"]])


class _TemporaryFolder:
    """A temporary folder that lasts as long as anything refers to this."""

    def __init__(self) -> None:
        cleanup = ExitStack()
        self.path = cleanup.enter_context(temporary_folder())
        weakref.finalize(self, cleanup.close)


class _StrictColumn(Column):
    def read(self, kind: Readable) -> Expr:
        if self.type.kind == "text":
            raise CheckError(f'{self.name} is text, and states need a {kind}: say so with "types"')
        return super().read(kind)


def _table_of_types(engine: TableEngine[Table], types: Mapping[str, DataType], data: Table | None) -> Table:
    """A table of the typed values, so that states do not depend on how each part's file happened to be written."""

    def rows(indexes: Sequence[int]) -> str:
        if data is None:
            raise CheckError("this needs the rows themselves, which states do not hold")
        values = {stored_name(index): data.column_at(index).typed for index in indexes}
        return f"({prepare_and_select(data, values or {'rc_none': literal(1)})})"

    return Table(engine, rows, list(types.items()), by_position=True, column=_StrictColumn)


def _verified_types(table: Table) -> dict[str, DataType]:
    """The type of each column, verified against every row."""

    def work() -> steps.Steps[dict[str, DataType]]:
        yield from ()
        return {name: table.column_at(index).type for index, name in enumerate(table.names)}

    return steps.run(table, work)


def _answer_from_states(run: Run, parts: Sequence[Sequence[StateSet]], asked: Sequence[Aggregate]) -> Outcomes:
    table = run.table
    found = compute(table, [each for each in asked if isinstance(each, Given) or each.where == FALSE])
    found |= {each: {} for each in asked if isinstance(each, Examples)}
    for each in (each for each in asked if each not in found):
        columns = states.state_columns(table, as_saved(run, [each])) if may_be_stored(each, run.masker) else None
        matching = [next((s for s in part if columns and s.columns.issuperset(columns)), None) for part in parts]
        if columns is None:
            found[each] = CheckError("it has no state: it reads a private column, or needs all the rows at once")
        elif not all(matching):
            found[each] = CheckError('not every part has its state, for columns of the same "types"')
        else:
            rows = table.engine.parquet([state_set.location for state_set in matching if state_set])
            found |= states.merge(table.engine, rows, [each], columns)
    return found


def _data_type(saved: Any) -> DataType:
    fields = tuple((name, _data_type(inner)) for name, inner in saved["fields"])
    inner = {key: _data_type(saved[key]) for key in ("element", "key") if saved[key]}
    return DataType(**saved | inner | {"fields": fields})
