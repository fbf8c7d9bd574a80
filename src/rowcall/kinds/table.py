"""The table as a whole."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, Self

from rowcall.base.errors import CheckError, SuiteError
from rowcall.base.options import Value, build, convert
from rowcall.base.period import Period
from rowcall.base.secrets import redact_url
from rowcall.base.values import seconds_in
from rowcall.base.wording import listing, percent, plural, show
from rowcall.kinds.core.check import Check, Kind
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.metric import Metric
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.rule import share_wanted
from rowcall.plan.aggregates import Aggregate, Answer, Count, Given
from rowcall.plan.steps import Steps, ask
from rowcall.plan.table import Table

if TYPE_CHECKING:
    from rowcall.kinds.core.baseline import Baseline


class RowCount(Metric):
    """The number of rows."""

    reveals = "never"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return [Count()]


class ColumnCount(Metric):
    """The number of top-level columns."""

    reveals = "never"

    def needs(self, data: Data) -> Sequence[Aggregate]:
        return [Given(len(data.table.names))]


class Damage(Aggregate):
    """The table's `Defects`."""

    @classmethod
    def compute(cls, table: Table, asked: Sequence[Self]) -> Mapping[Aggregate, Answer]:
        return {each: {(): table.defects()} for each in asked}


class WellFormed(Kind):
    """Every line of a CSV or JSON file can be parsed. It is added to a suite that does not list it."""

    takes = ("mostly",)

    def validate(self, check: Check, judged: bool) -> None:
        share_wanted(check)

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        rows, defects = yield from ask(Count(), Damage())
        bad, lines, mostly = defects.malformed, rows + defects.malformed, share_wanted(check)
        found = [(redact_url(file), line) for file, line in defects.lines]
        message = "every line can be parsed"
        if bad:
            files = {file for file, _ in found}
            places = [f"{file.rpartition('/')[2]}:{line}" if len(files) > 1 else str(line) for file, line in found]
            place = f"{'line' if bad == 1 else 'lines'} {listing(places + ['more'] * (bad > len(places)), most=20)}"
            within = f" of {files.pop().rpartition('/')[2]}" if len(files) == 1 else ""
            message = f"{bad:,} of {plural(lines, 'line')} cannot be parsed: {place}{within}"
        if mostly < 1:
            message += f"; up to {percent(float(1 - mostly))} may be malformed"
        if defects.skipped:
            message += f"; skipped {defects.skipped_in_words}"
        if defects.continued:
            message += f"; {plural(defects.continued, 'line break')} in quoted values"
        named = {"lines": [{"file": file, "line": line} for file, line in found]} if bad else {}
        return Outcome(
            "pass" if rows >= mostly * lines else "fail",
            message,
            value=rows / lines if lines else 1.0,
            expected="lines that can be parsed" + ("" if mostly == 1 else f", at least {percent(float(mostly))}"),
            tested=lines,
            failed=bad,
            skipped=sum(defects.skipped.values()),
            details=named | defects.account(rows),
        )


class Monitor(Kind):
    """A day is like the days before it: in volume, schema, repeated rows, nulls, zeros, signs, scale, precision,
    placeholders, categories and the shape of text. It tests the whole table, its main segments and its hours.

    The days are those of `date_column`, or else of the source. A source with no dates needs a history or a
    `baseline`. `columns` and `ignore` choose what is watched, and may be patterns such as `*_id`. `segments` names the
    columns to split the rows by, or is `false` for none.

    `late` is `false` to report no lateness, or how long after its end a day may arrive, such as `36h`. `sensitivity`
    is `low`, `normal` or `high`. `unusual_days` lists days, such as holidays, whose findings do not fail. `baseline`
    holds figures that the whole table must stay near, as `suggest` writes them.
    """

    judging_options = ("ignore", "late", "sensitivity", "unusual_days", "baseline")

    date_column: str | None = None
    columns: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    segments: tuple[Value, ...] | None = None
    late: Value = True
    sensitivity: Literal["low", "normal", "high"] = "normal"
    unusual_days: tuple[Value, ...] = ()
    baseline: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        _ = self.allowed_delay, self.unusual_periods, self.usual  # they refuse a bad value

    @property
    def usual(self) -> "Baseline | None":
        from rowcall.kinds.core.baseline import Baseline

        return None if self.baseline is None else build(Baseline, self.baseline, "", "baseline")

    @property
    def unusual_periods(self) -> tuple[Period, ...]:
        return tuple(Period.parse(str(day)) for day in self.unusual_days)

    @property
    def segment_columns(self) -> tuple[str, ...] | None:
        """None if it picks them itself."""
        words = [str(each).lower() for each in self.segments or ()]
        if self.segments is None or words == ["true"]:
            return None
        return () if words == ["false"] else tuple(map(str, self.segments))

    @property
    def allowed_delay(self) -> float | None:
        """In seconds. None if lateness is not reported."""
        with suppress(SuiteError):
            return 0 if convert(self.late, bool, "late") else None
        if (seconds := seconds_in(self.late)) is None or seconds < 0:
            raise SuiteError(f'"late" must be true, false or a duration such as 36h, not {show(self.late)}', "late")
        return float(seconds)

    @property
    def column_names(self) -> tuple[str, ...]:
        return ()

    @property
    def measured_columns(self) -> tuple[str, ...]:
        return tuple(sorted(self.columns))

    def validate(self, check: Check, judged: bool) -> None:
        if not judged:
            raise SuiteError('monitor has no value to record: list it under "checks"')

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        from rowcall.kinds.core.monitor_run import MonitorRun
        from rowcall.kinds.core.monitor_source import MonitorSource

        options = self.date_column, self.columns, self.ignore, self.segment_columns, self.sensitivity
        if not data.run.dates:
            raise CheckError("monitor runs only in a suite")
        source = MonitorSource(check, data.run, data.run.dates, *options)
        return MonitorRun(source, self.allowed_delay, self.unusual_periods, self.usual).outcome()
