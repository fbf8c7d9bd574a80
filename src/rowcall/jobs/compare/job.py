"""Compares one source with its copy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import rowcall.engines as engines
from rowcall.base.documents import RunStatus
from rowcall.base.errors import MissingData, QueryError, RowcallError
from rowcall.base.period import utc_now
from rowcall.base.record import Record
from rowcall.comparison.columns import ColumnMatching
from rowcall.comparison.compare import Compared
from rowcall.comparison.options import CompareSettings
from rowcall.comparison.sides import TempTables
from rowcall.jobs.compare.result import Comparison
from rowcall.jobs.options import Options
from rowcall.kinds.copies import compare_privately
from rowcall.kinds.core.evaluate import without_values
from rowcall.kinds.core.privacy import Masker
from rowcall.kinds.core.private_names import NameMasker, masked_error
from rowcall.kinds.core.run import Run
from rowcall.plan import steps
from rowcall.plan.row_file import RowFile
from rowcall.plan.table import Table
from rowcall.sources.engine import SourceEngine
from rowcall.sources.pandas_index import index_notes, unnamed_levels, with_levels
from rowcall.sources.source import Source

if TYPE_CHECKING:
    from rowcall.outputs.files import Output


class CompareJob(Record):
    source: Source
    target: Source
    settings: CompareSettings
    options: Options
    where: str | None = None
    strict: bool = False
    failed_rows: str | None = None
    table: str | None = None  # its name, when several are compared; the settings may then name columns that it lacks
    other_inputs: tuple[str, ...] = ()  # the files of the other tables, which no output may replace

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(filter(None, (side.file_location for side in (self.source, self.target))))

    def start_engine(self) -> SourceEngine:
        return engines.start(self.options.engine, self.source, self.target)

    def refuse_bad_output(self) -> None:
        if self.failed_rows:
            RowFile.named(self.failed_rows)
            self._row_file().refuse_if_unsafe()

    def _row_file(self) -> "Output":
        from rowcall.outputs.files import Output

        assert self.failed_rows
        return Output(self.failed_rows, "failed rows", (*self.inputs, *self.other_inputs))

    def run(self) -> Comparison:
        """Compare the two. If they cannot be read or compared, the result has the status `error`."""
        self.refuse_bad_output()
        try:
            with self.start_engine() as engine:
                return self._open_and_compare(engine).replace(database=engine.traffic.take_figures())
        except RowcallError as error:
            shown = self.replace(source=self.source.unproved(), target=self.target.unproved())
            return shown.not_compared("error", masked_error(error, self.options.privacy, self.source, self.target))

    def not_compared(self, status: RunStatus, message: str) -> Comparison:
        if self.failed_rows:
            self._row_file().remove_stale()
        return self._result(status).replace(message=message)

    def _result(self, status: RunStatus) -> Comparison:
        source, target = str(self.source), str(self.target)
        name = self.table or self.source.table or source.rstrip("/").rpartition("/")[2]
        inputs = (*self.inputs, *filter(None, [self.failed_rows]))
        return Comparison(name, source, target, status, where=self.where, inputs=inputs)

    def _open_and_compare(self, engine: SourceEngine) -> Comparison:
        source = engine.open(self.source)
        try:
            target = engine.open(self.target)
        except MissingData as error:
            if self.table is None:
                raise
            return self.not_compared("fail", f"it was not copied: {error}")
        shared = _shared_index_levels((self.source, self.target), (source, target))
        sides = with_levels(self.source, shared), with_levels(self.target, shared)
        source, target = map(engine.open, sides)
        run = Run(engine, source, self.source, utc_now(), Masker(self.options.privacy, source, target))
        run = run.replace(finds_segments=not self.options.no_segments)
        names = NameMasker(run.masker, Masker(self.options.privacy, target, source), counterparts=True)
        try:
            result = self._compare_tables(run, target, names, [*index_notes(*sides), *engine.snapshot_notes()])
            read = {"source": engine.snapshot_of(self.source), "target": engine.snapshot_of(self.target)}
            return result.replace(snapshots={side: snapshot for side, snapshot in read.items() if snapshot} or None)
        except RowcallError as error:
            raise RowcallError(names.text(str(error))) from None

    def _compare_tables(self, run: Run, target: Table, names: NameMasker, notes: Sequence[str]) -> Comparison:
        source, engine = run.table, run.engine
        matching = ColumnMatching(source, target, self.settings, lenient=self.table is not None)
        temp = TempTables(engine)

        def work() -> steps.Steps[Compared]:
            temp.free()
            return compare_privately(matching, temp, run, self.where)

        try:
            with engine.unchanged():
                findings, differences, _ = steps.run(source, work)
        except QueryError as error:
            return self.not_compared("error", names.text(without_values(error, run)))
        findings = findings.replace(**{key: names.within(value) for key, value in vars(findings).items()})
        status = "fail" if self.strict and findings.status == "warn" else findings.status
        result = self._result(status).replace(
            findings=findings.replace(notes=[*findings.notes, *run.masker.notes, *names.notes, *notes])
        )
        if self.failed_rows:
            try:
                sql = differences.query() if differences else "SELECT '' AS _difference LIMIT 0"
                with self._row_file().replacing() as location:
                    engine.write_rows(sql, location, RowFile.named(location))
            except RowcallError as error:
                return self.not_compared("error", str(error)).replace(findings=result.findings)
        return result


def _shared_index_levels(sources: Sequence[Source], tables: Sequence[Table]) -> set[str]:
    """The unnamed levels of a pandas index that hold labels on both sides, or that the other side has stored."""
    first, second = ({name for name, labels in unnamed_levels(each).items() if labels} for each in sources)
    return (first & second) | {name for table in tables for name in table.names}
