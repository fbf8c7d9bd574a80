"""Which checks split the rows, and when no row can be called clean."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from rowcall.base.documents import run_status
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.result import Result
from rowcall.kinds.combined import AllOf, AnyOf
from rowcall.kinds.copies import SameAs
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.rule import Rule
from rowcall.kinds.core.run import Run
from rowcall.kinds.schema import Schema
from rowcall.kinds.sql import FailingRows
from rowcall.kinds.table import WellFormed
from rowcall.plan import functions as fn
from rowcall.plan import steps
from rowcall.plan.expr import FALSE, TRUE, Expr, any_true
from rowcall.plan.planner import grouped
from rowcall.plan.query import parts_of, prepare_and_select
from rowcall.plan.steps import Steps, ask
from rowcall.plan.subqueries import ABSENT, STORED, stored_name
from rowcall.plan.table import Table


class _Checked(NamedTuple):
    check: Check
    entry: Mapping[str, Any]  # its entry in the result document, with the severity of any check around it
    excused: bool  # it lies in an `any_of` that passed


def why_none_is_clean(job: CheckJob, result: Result) -> str | None:
    """Why even the rows that broke no rule cannot be called clean, or None if they can."""
    if result.column_count is None:
        return "the source could not be read"
    if not result.column_count:
        return "the source has no columns"
    for check, entry, excused in _leaf_checks(job, result):
        schema = isinstance(check.kind, Schema)
        if entry["status"] == "error" and (schema or isinstance(check.kind, Rule | WellFormed)):
            return f"{entry['name']} could not run"
        if schema and run_status(entry) == "fail" and not excused:
            return "the data does not fit its schema"
    return None


def failures_without_rows(job: CheckJob, result: Result) -> list[str]:
    """The failed checks that speak of rows, and yet keep none of them out of the clean rows."""
    return [
        entry["name"]
        for check, entry, excused in _leaf_checks(job, result)
        if isinstance(check.kind, FailingRows | SameAs) and run_status(entry) == "fail" and not excused
    ]


def broken_rules(job: CheckJob, result: Result, run: Run, same_reading: bool, severity: str) -> dict[str, Expr]:
    """The name of each rule of that severity, with the condition that is true for the rows that break it.

    With `same_reading`, the result came from this very run, so a rule that no row broke is not tested again.
    """
    splitting = [
        (check, entry["name"])
        for check, entry, excused in _leaf_checks(job, result)
        if entry["severity"] == severity and entry["status"] != "error" and not excused
        if not (same_reading and entry["failed"] == 0)
        if isinstance(check.kind, Schema) or "missing" not in entry  # a rule of a missing column has no rows
    ]

    def bind() -> Steps[dict[str, Expr]]:
        rules: dict[str, Expr] = {}
        for check, name in splitting:
            rules[name] = rules.get(name, FALSE) | failing_rows(check, run)
        yield from ask()
        return {name: failing for name, failing in rules.items() if failing != FALSE}

    return steps.run(run.table, bind)  # this also verifies the inferred types


def _leaf_checks(job: CheckJob, result: Result) -> Iterator[_Checked]:
    for check, entry in zip((*job.suite.checks, Check(WellFormed())), result.checks, strict=False):
        yield from _leaves(_Checked(check, entry.to_dict(), excused=False))


def _leaves(whole: _Checked) -> Iterator[_Checked]:
    check, entry, excused = whole
    if not isinstance(check.kind, AllOf):
        yield whole
        return
    excused = excused or (isinstance(check.kind, AnyOf) and entry["status"] == "pass")
    for part, its in zip(check.kind.parts(check), entry["checks"], strict=True):
        yield from _leaves(_Checked(part, {**its, "severity": entry["severity"]}, excused))


def failing_rows(check: Check, run: Run) -> Expr:
    """True for the rows that break a row rule or a schema."""
    if isinstance(check.kind, Rule):
        test = check.kind.bind(check, Data(run))
        return _as_row_condition(run.table, test.failing, test.scope.each)
    ways = check.kind.failing(check, Data(run)) if isinstance(check.kind, Schema) else []
    by_list = grouped(ways, lambda way: way.each)
    return any_true(_as_row_condition(run.table, any_true(way.where for way in own), own[0].each) for own in by_list)


def _as_row_condition(table: Table, failing: Expr, each: Expr | None) -> Expr:
    """Turn a condition on list elements into one on rows. A row fails if its values equal those of a failing row."""
    if each is None or failing == FALSE:
        return failing
    read = [part for part in parts_of([failing, each]) if part.function is STORED]
    rows = prepare_and_select(
        table, {stored_name(i): column for i, column in enumerate(read)}, where=failing, each=each
    )
    other = Table(table.engine, f"({rows})", [(stored_name(i), column.type) for i, column in enumerate(read)])
    theirs = tuple(fn.groupable(column.stored) for column in other.columns())
    return ~ABSENT(TRUE, *map(fn.groupable, read), value=(other, theirs))
