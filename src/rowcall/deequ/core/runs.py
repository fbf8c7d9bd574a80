"""Runs analyzers on a source, all in one job so that they share scans."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from rowcall.base.errors import SuiteError
from rowcall.base.options import refuse_unknown
from rowcall.deequ.core.analyzer import Analyzer, AnalyzerContext, expect
from rowcall.deequ.core.repository import MetricsRepository, ResultKey
from rowcall.jobs.api import check_job
from rowcall.jobs.check import judge
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.options import ReadOptions
from rowcall.jobs.result import Result
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.privacy import Masker
from rowcall.kinds.core.run import Run
from rowcall.kinds.table import RowCount
from rowcall.suite.suite import Suite

if TYPE_CHECKING:
    from rowcall.deequ.core.states import StateProvider


class Measurement(NamedTuple):
    context: AnalyzerContext
    malformed_lines: str | None  # a message about the lines of a text file that could not be parsed, if any

    @classmethod
    def of(cls, analyzers: Iterable[Analyzer], result: Result) -> "Measurement":
        metrics = {each: each.metric(found) for each, found in zip(analyzers, result.metrics, strict=True)}
        malformed_lines = next((check.message for check in result.checks if check.status != "pass"), None)
        return cls(AnalyzerContext(metrics), malformed_lines)

    def context_with_warning(self) -> AnalyzerContext:
        """The metrics. A run with no verdict cannot fail for malformed lines, so it gives a Python warning instead."""
        if self.malformed_lines:
            warnings.warn(f"{self.malformed_lines}. The figures leave them out", stacklevel=3)
        return self.context


class OpenData(NamedTuple):
    job: CheckJob
    run: Run

    def measure(self, analyzers: Iterable[Analyzer]) -> Measurement:
        """Assertions need real values, so only those of `private` columns are withheld."""
        if not (unique := list(dict.fromkeys(analyzers))):
            return Measurement(AnalyzerContext({}), None)
        job = self.job.replace(suite=self.job.suite.replace(metrics=tuple(each.check for each in unique)))
        masker = Masker(self.run.masker.privacy.replace(show_values=True), self.run.table)
        return Measurement.of(unique, judge(job, self.run.replace(masker=masker)))


@contextmanager
def open_data(
    data: Any, options: Mapping[str, Any], suite: Suite | None = None, refs: Mapping[str, Any] | None = None
) -> Iterator[OpenData]:
    refuse_unknown(options, ReadOptions.__annotations__, "option")
    if data is None:
        raise SuiteError("onData needs a source or a frame")
    job = check_job(suite or Suite(metrics=(Check(RowCount()),)), data, refs=refs, **options).for_period(None)
    with job.start_engine() as engine, engine.unchanged():
        run = job.open(engine)
        for warning in engine.hidden_rows():
            warnings.warn(warning, stacklevel=3)
        yield OpenData(job, run)


class Runner:
    """A subclass's `onData` starts a run in this session."""

    def __init__(self, spark_session: Any) -> None:
        self._session = spark_session


class RunBuilder:
    """A run on some data, whose metrics a repository may keep."""

    def __init__(self, spark_session: Any, data: Any = None, *, df: Any = None, **options: Any) -> None:
        self._session, self._data, self._options = spark_session, df if data is None else data, options
        self._repository: MetricsRepository | None = None
        self._key: ResultKey | None = None

    def useRepository(self, repository: MetricsRepository) -> Self:
        expect(repository, MetricsRepository, "a metrics repository")
        self._repository = repository
        return self

    def saveOrAppendResult(self, resultKey: ResultKey) -> Self:
        expect(resultKey, ResultKey, "a ResultKey")
        if self._repository is None:
            raise SuiteError("call useRepository before saveOrAppendResult")
        self._key = resultKey
        return self

    def _save(self, context: AnalyzerContext) -> None:
        if self._repository and self._key:
            self._repository.save(self._key, context, show_values=bool(self._options.get("show_values")))


class StatefulRunBuilder(RunBuilder):
    """A run of analyzers that can add its data to the states of earlier runs."""

    _analyzers: tuple[Analyzer, ...] = ()
    _loader: "StateProvider | None" = None
    _persister: "StateProvider | None" = None

    def aggregateWith(self, stateLoader: "StateProvider") -> Self:
        self._loader = stateLoader
        return self

    def saveStatesWith(self, statePersister: "StateProvider") -> Self:
        self._persister = statePersister
        return self

    def _add_analyzers(self, analyzers: Iterable[Analyzer]) -> Self:
        for analyzer in analyzers:
            expect(analyzer, Analyzer, "an analyzer, such as Size()")
            self._analyzers += (analyzer,)
        return self

    def _measure(self, analyzers: Iterable[Analyzer]) -> Measurement:
        if not (self._loader or self._persister):
            with open_data(self._data, self._options) as source:
                return source.measure(analyzers)
        from rowcall.jobs.states import States

        unique = list(dict.fromkeys(analyzers))
        checks = [each.check for each in unique]
        # The user's `show_values` decides whether personal data is saved. Assertions get the real values either way.
        states = States.of(self._data, metrics=checks, **self._options)
        if self._loader and (earlier := self._loader.load(may_be_new=self._loader == self._persister)):
            states = earlier.merge(states)
        options: dict[str, Any] = self._options | {"show_values": True}
        result = states.measure(checks, **options)
        if self._persister:
            self._persister.persist(states)
        return Measurement.of(unique, result)
