"""Adds segments to the failed checks of a run. It runs after every verdict is known, and changes none."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

from rowcall.base.documents import Document
from rowcall.base.errors import CheckError, CopyRefused, RowcallError
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.result import Result
from rowcall.kinds.combined import AllOf
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.evaluate import without_values
from rowcall.kinds.core.privacy import Masker
from rowcall.kinds.core.rule import BoundRule, Rule
from rowcall.kinds.core.run import Run
from rowcall.kinds.core.segment_columns import confirm_type, is_personal, segment_columns
from rowcall.kinds.dbt import DbtTest
from rowcall.kinds.drift import Drift
from rowcall.plan import steps
from rowcall.plan.expr import ANY_ORDER, FALSE, IS_IN, Expr, all_true, any_true
from rowcall.plan.planner import Outcomes, grouped
from rowcall.plan.steps import Steps, together
from rowcall.plan.subqueries import ABSENT, REPEATED
from rowcall.plan.value_counts import Absent, KeyCounts, Repeats
from rowcall.segments.failures import LEAST_FAILURES, MOST_SEARCHES, Failures, find_segments
from rowcall.segments.rows import Rows

_MOST_COPIES = 4
_MOST_COPIED_ROWS = 50_000  # from a database that cannot do the search itself

Failed = tuple[Check, Document]  # a check, and a copy of its entry in the result document


def with_segments(job: CheckJob, run: Run, result: Result, answers: Outcomes) -> Result:
    """`answers` are those that the checks got. If the search fails, the result only gains a note."""
    entries = {at: check.to_dict() for at, check in enumerate(result.checks) if check.status == "fail"}
    checks = job.checks_of(run)
    failed = [each for at, entry in entries.items() for each in _with_parts(checks[at], entry)]
    failed.sort(key=lambda each: each[0].severity != "error")
    rules = [(check, entry) for check, entry in failed if _has_enough_failures(check, entry)][:MOST_SEARCHES]
    changes = [(check, entry) for check, entry in failed if _has_changed(check, entry)][:MOST_SEARCHES]
    dbt_tests = [(check.kind, entry) for check, entry in rules if isinstance(check.kind, DbtTest)]
    rules = [(check, entry) for check, entry in rules if isinstance(check.kind, Rule)]
    traffic = run.engine.traffic
    may_copy = traffic.always_copies or (result.rows or 0) <= _MOST_COPIED_ROWS
    try:
        with run.engine.unchanged(), nullcontext() if may_copy else traffic.without_copies():
            if rules:
                found = steps.run(run.table, lambda: _of_rules(run, rules, answers))
                for (_, entry), segments in zip(rules, found, strict=True):
                    entry |= {} if segments is None else {"segments": segments}
            for kind, entry in dbt_tests:
                entry |= _of_dbt_test(run, kind, entry)
            if changes:
                from rowcall.jobs.change_segments import segments_of_change

                for check, entry in changes:
                    entry |= segments_of_change(job, run, check, entry)
    except CopyRefused:
        return result.with_notes("there was no search for segments, since it would copy the table from its database")
    except RowcallError as error:
        return result.with_notes(f"the search for segments was given up: {without_values(error, run)}")
    results = list(result.checks)
    for at, entry in entries.items():
        if added := {key: entry[key] for key in ("segments", "checks") if key in entry}:
            results[at] = results[at].replace(details={**results[at].details, **added})
    return result.replace(checks=tuple(results))


def _with_parts(check: Check, entry: Document) -> Iterator[Failed]:
    if entry["status"] == "fail":
        yield check, entry
        if isinstance(check.kind, AllOf):
            for part, own in zip(check.kind.parts(check), entry.get("checks", ()), strict=False):
                yield from _with_parts(part, own)


def _has_enough_failures(check: Check, entry: Document) -> bool:
    is_of_rows = isinstance(check.kind, Rule | DbtTest)
    return is_of_rows and LEAST_FAILURES <= (entry["failed"] or 0) < (entry["tested"] or 0)


def _has_changed(check: Check, entry: Document) -> bool:
    """A check with `by` names its groups already."""
    is_judged = isinstance(entry["value"], int | float) and not check.by
    return is_judged and (isinstance(check.kind, Drift) or entry.get("anomalous") is True)


def _of_rules(run: Run, rules: Sequence[Failed], answers: Outcomes) -> Steps[list[list[Document] | None]]:
    """The segments of each rule, or None for a rule about the elements of a list."""
    columns = yield from segment_columns(run.masker, untested=True)
    searches: list[tuple[int, Rows, Failures]] = []
    for at, (check, entry) in enumerate(rules):
        assert isinstance(check.kind, Rule)
        data = Data(run)
        bound = check.kind.bind(check, data)
        if bound.scope.each is None:
            rows = Rows(run.table, bound.scope.where, entry["tested"] + entry["skipped"], columns, confirm_type)
            searches.append((at, rows, _failures(rows, entry["failed"], bound, data, answers)))
    groups = grouped(searches, lambda search: search[1].where)  # those about the same rows share a sample
    found = yield from together(find_segments(each[0][1], [own for *_, own in each], is_personal) for each in groups)
    documents = {
        at: [segment.to_dict(run.masker.hides_all) for segment in segments]
        for group, results in zip(groups, found, strict=True)
        for (at, *_), segments in zip(group, results, strict=True)
    }
    return [documents.get(at) for at in range(len(rules))]


def _of_dbt_test(run: Run, kind: DbtTest, entry: Document) -> Document:
    """The database marks the failing rows, and the search takes the mark for a rule."""
    try:
        if not (found := kind.as_rule(Data(run))):
            return {}
    except CheckError:  # its database cannot mark them, perhaps for lack of window functions
        return {}
    rows, rule = found
    run = run.replace(table=rows, masker=Masker(run.masker.privacy, rows), key=())
    (segments,) = steps.run(rows, lambda: _of_rules(run, [(Check(rule), entry)], Outcomes()))
    return {} if segments is None else {"segments": segments}


def _failures(rows: Rows, failed: int, bound: BoundRule, data: Data, answers: Outcomes) -> Failures:
    """A segment may not use the rule's own columns, except for a part of a key that is repeated."""
    faults, excluded, copies = dict(bound.faults), [column.name for column in data.used], 1.0
    for words, fault in bound.faults.items():
        if (keys := _keys_at_fault(fault, bound, answers)) and keys.rows:
            copies = min(keys.rows / keys.keys, _MOST_COPIES)
            excluded = [] if fault.function is REPEATED and len(excluded) > 1 else excluded
        if keys and keys.keys == len(keys.examples) and all(map(_is_listable, fault.args[1:])):
            faults[words] = fault.args[0] & _is_among(fault.args[1:], keys.examples)
    failing, skipped = bound._replace(faults=faults).failing, bound.skipped.is_true()
    return Failures(rows._replace(where=failing, size=failed), ~failing & ~skipped, skipped, excluded, copies)


def _keys_at_fault(fault: Expr, bound: BoundRule, answers: Outcomes) -> KeyCounts | None:
    """What the check found, if the fault is a repeated or an absent key. If that lists them all, it saves a join."""
    if fault.function not in (REPEATED, ABSENT):
        return None
    about = fault.args[1:], bound.scope.where & fault.args[0], ()
    for asked, answer in answers.items():
        is_same = isinstance(asked, Absent) and asked.other == fault.value if fault.value else type(asked) is Repeats
        if is_same and isinstance(asked, Absent | Repeats) and (asked.keys, asked.where, asked.by) == about:
            return None if isinstance(answer, Exception) else answer.get((), KeyCounts())
    return None


def _is_listable(key: Expr) -> bool:
    """Whether Python holds its values exactly."""
    return key.type.kind in ("integer", "text", "date", "boolean")


def _is_among(keys: Sequence[Expr], rows: Sequence[tuple[Any, ...]]) -> Expr:
    """The key with the most values gets a list, for each combination of the other keys."""
    at = max(range(len(keys)), key=lambda at: len({row[at] for row in rows}))
    others = [i for i in range(len(keys)) if i != at]

    def one_of(key: Expr, values: Sequence[Any]) -> Expr:
        known = [value for value in values if value is not None]
        present = IS_IN(key, *known, value=ANY_ORDER) if known else FALSE
        return present | key.is_null() if None in values else present

    return any_true(
        all_true([one_of(keys[at], [row[at] for row in some]), *(one_of(keys[i], [some[0][i]]) for i in others)])
        for some in grouped(rows, lambda row: tuple(row[i] for i in others))
    )
