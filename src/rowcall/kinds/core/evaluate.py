"""Takes one check from its options to its result."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

from rowcall.base.documents import Document, RunStatus, plain, run_status
from rowcall.base.errors import CheckError, QueryError, RowcallError
from rowcall.base.wording import plural, without_quoted
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data, Scope
from rowcall.kinds.core.metric import stray_word_failure
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.privacy import masked_if_personal
from rowcall.kinds.core.run import Run
from rowcall.kinds.core.user_sql import predicate
from rowcall.plan.aggregates import Count
from rowcall.plan.expr import TRUE, any_true
from rowcall.plan.steps import Steps, ask, both


class _Details:
    """Keys of the result document that only some checks have. Reading one that is absent raises AttributeError."""

    # Of a failed check that was searched for segments. See docs/guides/find-the-bad-rows.md.
    segments: Sequence[Document]
    # Of a metric with `by`, and of one whose value is withheld.
    failed_groups: Sequence[str]
    private: bool
    # With a history. See docs/reference/results.md.
    since: str
    snoozed: Mapping[str, str]
    band: Mapping[str, Any]
    bands: Mapping[str, Mapping[str, Any]]
    anomalous: bool | Sequence[str]
    too_little_history: bool
    change: Mapping[str, Any]
    changes: Mapping[str, Mapping[str, Any]]
    group_rows: Mapping[str, int]
    # Of `monitor`.
    findings: Sequence[Document]
    new_levels: Sequence[Document]
    period: str
    rows: int
    # Of `all_of` and `any_of`.
    checks: Sequence[Document]
    # Of `dbt_test`.
    failures: int
    # Of `well_formed`.
    lines: Sequence[Document]
    line_counts: Mapping[str, Any]
    # Of `schema`. A contract's rule has `missing` too, if it failed for lack of a column.
    missing: Sequence[str]
    extra: Sequence[str]
    mismatched: Sequence[str]
    differences: Sequence[Document]
    version: str
    # Of `same_as`, as in a `Comparison`.
    source_rows: int
    target_rows: int
    only_in_source: int
    only_in_target: int
    changed: int
    changed_columns: Mapping[str, int]
    pending: int | None
    schema: Mapping[str, Any]
    causes: Mapping[str, Sequence[str]]

    if not TYPE_CHECKING:  # so that a type checker refuses a misspelt name

        def __getattr__(self, key):
            if key in vars(self).get("details", ()):
                return self.details[key]
            raise AttributeError(key)


class CheckResult(Outcome, _Details):
    """The result of one check or metric. The keys that it has in the result document are attributes."""

    name: str = ""
    """The check's name, such as `mean(amount)`."""
    kind: str = ""
    """Its kind, such as `mean`."""
    columns: tuple[str, ...] = ()
    """The columns that it tested."""
    severity: Literal["error", "warn"] = "error"
    """`error` or `warn`."""
    owner: str | None = None
    """Who answers for it: its own owner, or else its suite's."""
    description: str | None = None
    """Its description."""
    labels: tuple[str, ...] = ()
    """Its suite's labels, and its own."""

    @classmethod
    def of(cls, check: Check, outcome: Outcome, columns: tuple[str, ...] = ()) -> "CheckResult":
        columns = check.kind.column_names or columns
        own = {key: getattr(check, key) for key in ("severity", "owner", "description", "labels")}
        own |= {"severity": "warn"} if outcome.only_warns else {}
        return cls(**vars(outcome), **own, name=check.title, kind=check.kind.kind, columns=columns)

    @property
    def weight(self) -> RunStatus:
        """What it means for the run: pass, warn, fail or error."""
        return run_status({**self.details, "status": self.status, "severity": self.severity, "empty": self.empty})

    def to_dict(self, judged: bool = True) -> Document:
        """Its entry in the result document: under `checks` if `judged`, else under `metrics`."""
        keys = ["name", "kind", "columns", "value"]
        if judged:
            keys[3:] = ["severity", "status", "value", "tested", "failed", "skipped", "expected", "message", "examples"]
        found = {key: getattr(self, key) for key in keys}
        found |= {key: value for key in ("owner", "description", "labels") if (value := getattr(self, key))}
        if judged and self.empty:
            found["empty"] = self.empty
        if not judged and self.value is None and self.status in ("fail", "error"):
            found["error" if self.status == "error" or self.failed else "message"] = self.message
        return plain(found | dict(self.details))  # type: ignore[no-any-return]


def evaluate(check: Check, run: Run) -> Steps[CheckResult]:
    """Run one check. An error in it becomes its status, and does not stop the others."""
    data = Data(run)
    try:
        filtered = both(_matches_nothing(check, run), _stray_in_filter(check, run))
        work = both(check.kind.evaluate(check, data), _nan_rows(check, run))
        (outcome, nan_rows), (matches_nothing, undecided) = yield from both(work, filtered)
        if undecided:
            outcome = undecided
        elif nan_rows and outcome.status == "pass":
            message = f"NaN is in {plural(nan_rows, 'row')}, which makes Deequ's figure NaN"
            outcome = outcome.replace(status="fail", message=message)
        elif outcome.status == "empty":
            outcome = yield from _judge_empty(check, data, outcome)
        elif outcome.status == "pass":
            _require_every_row(data)
            if matches_nothing and outcome.expected:  # a metric that is only recorded expects nothing
                message = f"no row matches {check.where}"
                outcome = outcome.replace(status="empty", empty="warns", would_pass=True, message=message)
    except CheckError as error:
        outcome = Outcome("error", without_values(error, run) if isinstance(error, QueryError) else str(error))
    except Exception as error:
        if isinstance(error, RowcallError) or type(check.kind).__module__.startswith("rowcall."):
            raise
        outcome = Outcome("error", _describe_exception(check, error, run))
    if check.promised and outcome.status == "error":
        outcome = _with_missing_as_failure(check, outcome)
    if check.line and outcome.status == "error":
        outcome = outcome.replace(message=f"line {check.line}: {outcome.message}")
    return CheckResult.of(check, outcome, tuple(column.name for column in data.used[:20]))


def _with_missing_as_failure(check: Check, error: Outcome) -> Outcome:
    """A failure in place of the error, if its cause is that the data lacks a promised column."""
    found = re.search(r'there is no column "(.*?)"\.', error.message)
    if not found or found[1].casefold() not in check.promised:
        return error
    return Outcome("fail", f"the column {found[1]} is missing", details={**error.details, "missing": [found[1]]})


def _require_every_row(data: Data) -> None:
    """Raise if another source has malformed lines, since `well_formed` covers only the run's own data."""
    for table, source in data.others.items():
        if (defects := table.defects()).malformed:
            lines = plural(defects.malformed, "line")
            raise CheckError(f"{lines} of {source} cannot be parsed, the first at line {defects.lines[0][1]}")


def _matches_nothing(check: Check, run: Run) -> Steps[bool]:
    """Whether `where` matches no row, so that a pass should warn. It runs beside the check, to share its scan."""
    if not (check.where and check.kind.may_pass_on_nothing) or _allows_empty(check, run):
        return False
    try:
        (matching,) = yield from ask(Count(where=predicate(run, check.where).holds))
    except CheckError:  # if the filter is at fault, the check itself says so
        return False
    return not matching


def _nan_rows(check: Check, run: Run) -> Steps[int]:
    """With `nan_fails`, the rows that have every column of the check, and NaN in one."""
    with suppress(CheckError):  # the check itself says so, or states were saved without this count
        data = Data(run)
        columns = [data.column(name) for name in check.kind.column_names if check.nan_fails]
        if any(column.stored.type.kind == "float" for column in columns):
            spoiled = any_true(column.nan for column in columns) & ~any_true(column.null for column in columns)
            return int((yield from ask(Count(where=spoiled).within(*data.scope(check))))[0])
    return 0


def _stray_in_filter(check: Check, run: Run) -> Steps[Outcome | None]:
    """A failure, if `where` needs a number or a date and finds a word. That row would otherwise go untested."""
    try:
        strays = predicate(run, check.where).strays if check.where else ()
    except CheckError:  # the check itself says so
        return None
    counts = yield from ask(*(Count(where=stray.where) for stray in strays))
    for stray, count in zip(strays, counts, strict=True):
        if count:
            found = yield from stray_word_failure(check, Data(run), Scope(TRUE, (), None), stray, count)
            return found.replace(message=f'{found.message}, so "where" cannot tell which rows to take')
    return None


def _allows_empty(check: Check, run: Run) -> bool:
    return run.allow_empty if check.allow_empty is None else check.allow_empty


def _judge_empty(check: Check, data: Data, outcome: Outcome) -> Steps[Outcome]:
    """An empty check fails, unless `allow_empty` is set, or the table has rows and `where` matches none."""
    if outcome.empty:
        return outcome
    if _allows_empty(check, data.run):
        return outcome.replace(empty="allowed")
    if check.where:
        rows, matching = yield from ask(Count(), Count(where=data.scope(check).where))
        if rows and not matching:
            return outcome.replace(empty="warns", message=f"no row matches {check.where}")
    return outcome


def _describe_exception(check: Check, error: Exception, run: Run) -> str:
    """The message for an exception in a user's class, with the last line of their code in the traceback."""
    import traceback

    cls = type(check.kind)
    places = [
        f" ({frame.f_code.co_filename}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == cls.__module__
    ]
    return f"{cls.__name__} raised {type(error).__name__}: {without_values(error, run)}{''.join(places[-1:])}"


def without_values(error: Exception, run: Run) -> str:
    """The error's message with private values masked, since an engine may quote the value that it failed on."""
    privacy = run.masker.privacy
    if privacy.private or privacy.no_values:
        return re.sub(r"-?\d[\d.e+-]*", "…", without_quoted(str(error)))
    return str(error) if privacy.show_values else " ".join(map(masked_if_personal, str(error).split(" ")))
