"""dbt's tests, with dbt's meanings."""

import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from rowcall.base.errors import CheckError, SuiteError
from rowcall.base.values import seconds_in
from rowcall.base.wording import duration, plural, show
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.dbt_sql import COUNT, MARK, DbtSql
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.privacy import looks_personal, masked, masked_if_personal
from rowcall.kinds.core.rule import Rule
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import NativeValue
from rowcall.plan.examples import Examples
from rowcall.plan.expr import Expr
from rowcall.plan.steps import Steps, ask, both
from rowcall.plan.table import Table

_NEEDS = {
    "accepted_values": ("columns", "values"),
    "not_accepted_values": ("columns", "values"),
    "relationships": ("columns", "to", "field"),
    "condition": ("fails_if",),
    "aggregate": ("measure", "fails_if"),
    "sql": ("query",),
}
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "!=": operator.ne, "<>": operator.ne, "=": operator.eq,
    ">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le,
}  # fmt: skip
_THRESHOLD = r"\s*(!=|<>|=|[<>]=?)\s*(\d{1,18})\s*"
_EXAMPLE_COLUMNS = 6


class _Counted(NamedTuple):
    failures: int
    should_warn: bool
    should_error: bool
    rows: Mapping[str, Any]  # how many were `tested`, `failed` and `skipped`, if failures are made of rows


class DbtTest(DbtSql):
    """A test of a database table with dbt's meaning, as `rowcall convert` writes it. Its SQL is the database's own.

    `test` says what a failure is. For `not_null`, a row with a null. For `unique`, a repeated value, and for
    `unique_combination` a repeated combination, in which nulls are equal. For `accepted_values`, a value that is not
    among `values`, which are SQL constants, and for `not_accepted_values` one that is. For `relationships`, a row whose
    value is not in the `field` of the table `to`. For `condition`, a row that meets `fails_if`. For `aggregate`, the
    whole table, if it meets `fails_if`; the example is then its `measure`. For `sql`, a row of the `query`.

    `where`, `warn_if`, `error_if`, `fail_calc` and `limit` are dbt's, and `warn_error` makes a warning fail.
    `freshness` judges the age of the newest value by `warn_after` and `error_after`, such as `12h`. `--select` also
    finds the test by the models that it `depends_on`.
    """

    takes = ()
    judging_options = ("warn_if", "error_if", "warn_error", "warn_after", "error_after", "depends_on")

    @property
    def subject(self) -> str:
        return " ".join(filter(None, [self.test, super().subject or self.fails_if or self.query]))

    def validate(self, check: Check, judged: bool) -> None:
        if not judged:
            raise SuiteError('dbt_test belongs under "checks"')
        for name in () if self.problem else _NEEDS.get(self.test, ("query",) if self.query else ("columns",)):
            if not getattr(self, name):
                raise SuiteError(f'dbt_test needs "{name}" for the test {self.test}')
        if len(self.columns) > 1 and self.test not in ("unique_combination", "condition", "aggregate", "sql"):
            raise SuiteError(f"the test {self.test} of dbt_test takes one column", "columns")
        if self.test == "sql" and self.where:
            raise SuiteError('the test sql of dbt_test takes no "where": put the condition in its query', "where")
        ages = [age for age in (self.warn_after, self.error_after) if age]
        if (self.test == "freshness") != bool(ages) or any(seconds_in(age) is None for age in ages):
            raise SuiteError('the test freshness, and no other, needs "warn_after" or "error_after", such as 12h')

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        if self.problem:
            raise CheckError(self.problem)
        table = _table_sql(data)
        if self.test == "freshness":
            return (yield from self._judge_age(data, table))
        count, should_warn, should_error, rows = yield from self._count(table)
        fails = should_error and check.severity == "error"
        threshold = self.error_if if fails else self.warn_if
        message = self._describe(count)
        if threshold != "!= 0" and (count or fails or should_warn):
            verb = "fails" if fails or self.warn_error else "warns"
            message += f"; it {verb} if that is {threshold.strip()}"
        expected = "no failures" if threshold == "!= 0" else f"a number of failures that is not {threshold.strip()}"
        outcome = self._verdict(fails, should_warn, message).replace(value=count, expected=expected, **rows)
        if outcome.status == "pass":
            return outcome.replace(details={"failures": 0})  # as dbt reports it, even where a threshold allows some
        examples = (yield from self._examples(data, table)) if count and self.test != "not_null" else []
        if self.test == "aggregate" and examples:
            message, examples = message.replace("out of bounds", show(examples[0]), 1), []
        return outcome.replace(message=message, examples=examples, details={"failures": count})

    def _verdict(self, fails: bool, warns: bool, message: str) -> Outcome:
        status: Any = "fail" if fails or warns else "pass"
        return Outcome(status, message, only_warns=warns and not (fails or self.warn_error))

    def _count(self, table: str) -> Steps[_Counted]:
        thresholds = [re.fullmatch(_THRESHOLD, each) for each in (self.warn_if, self.error_if)]
        if self.fail_calc != COUNT or not all(thresholds):
            return (yield from self._count_in_database(table))
        is_of_rows = self.test not in ("aggregate", "sql")
        row_count = ask(*[NativeValue(COUNT, self.rows_of(table))] * is_of_rows)
        (count, failed), tested = yield from both(self._failures(table), row_count)
        count = count if self.limit is None else min(count, self.limit)
        warns, fails = (_COMPARISONS[each[1]](count, int(each[2])) for each in thresholds if each)
        return _Counted(
            count, warns, fails, {"tested": int(tested[0]), "failed": failed, "skipped": 0} if tested else {}
        )

    def _failures(self, table: str) -> Steps[tuple[int, int]]:
        """The number of failures, and of the rows that they are made of."""
        if shared := self.in_shared_scan:
            with suppress(CheckError):  # the test's own query decides whether it is in error
                (count,) = yield from ask(NativeValue(shared, self.rows_of(table)))
                if not (count and self.counts_values):
                    return int(count), int(count)
        failures = f"({self.failures_sql(table)}) dbt_internal_test"
        row_count = "sum(n_records)" if self.counts_values else COUNT
        count, rows = yield from ask(NativeValue(COUNT, failures), NativeValue(row_count, failures))
        return int(count), int(rows or 0)

    def _count_in_database(self, table: str) -> Steps[_Counted]:
        limit = "" if self.limit is None else f" limit {self.limit}"
        rows, calc = f"({self.failures_sql(table)}{limit}) dbt_internal_test", self.fail_calc
        conditions = (f"{calc} {threshold}" for threshold in (self.warn_if, self.error_if))
        verdicts = (f"case when {each} then 1 when not ({each}) then 0 end" for each in conditions)
        found = yield from ask(*(NativeValue(sql, rows) for sql in (calc, *verdicts)))
        if None in found or isinstance(found[0], str) or found[0] % 1:
            raise CheckError(f"fail_calc, {calc}, must give a whole number, and warn_if and error_if true or false")
        return _Counted(int(found[0]), bool(found[1]), bool(found[2]), {})

    def _describe(self, count: int) -> str:
        if self.fail_calc != COUNT:
            return f"{self.fail_calc} is {count:,}"
        if not count:
            return "no failures"
        condition = " ".join((self.fails_if or "").split())
        if self.test == "sql":
            return f"its query gives {plural(count, 'row')}"
        if self.test == "aggregate":
            return f"{self.measure} is out of bounds, and fails if {condition}"
        if self.test == "condition":
            wanted = re.fullmatch(r"not \((.*)\)", condition)
            verb, sql = ("break", wanted[1]) if wanted and not re.match(r"[^(]*\)", wanted[1]) else ("meet", condition)
            return f"{plural(count, 'row')} {verb}{'s' * (count == 1)} {sql}"
        fault = {
            "not_null": "null",
            "accepted_values": "not accepted",
            "not_accepted_values": "not accepted",
            "relationships": f"not found in the {self.field} column of {self._parent}",
        }.get(self.test, "repeated")
        noun = "combination" if len(self.columns) > 1 else "value"
        return f"{plural(count, noun if self.counts_values else 'row')} {'is' if count == 1 else 'are'} {fault}"

    @property
    def _parent(self) -> str:
        return "its parent" if "(" in (self.to or "") else re.sub(r'["`]', "", (self.to or "").rpartition(".")[2])

    def _examples(self, data: Data, table: str) -> Steps[list[Any]]:
        """SQL of the database's own can pass a private value on under any name, so then there are none."""
        privacy = data.run.masker.privacy
        if privacy.no_values or privacy.private:
            return []
        try:
            failures = data.table.native_query(self.failures_sql(table))
            names = self._shown_columns(failures)
            columns = [failures.column_at(failures.names.index(name)) for name in names]
            (rows,) = yield from ask(Examples(tuple(column.typed for column in columns), table=failures))
        except CheckError:  # such as two columns of one name. The verdict stands
            return []
        # The query has dbt's names for the tested column and for what is measured of it.
        tested = (data.table.column(each) for each in self.column_names if each in data.table.names)
        sources = columns if len(columns) > 1 else [next(tested, columns[0])]
        shown: list[Callable[[Any], Any]] = [
            masked if looks_personal(source, [row[at] for row in rows]) else masked_if_personal
            for at, source in enumerate(sources)
        ]
        distinct = list({repr(row): row for row in rows if any(value is not None for value in row)}.values())[: fn.FEW]
        found = distinct if privacy.show_values else [list(map(operator.call, shown, row)) for row in distinct]
        return [row[0] if len(names) == 1 else dict(zip(names, row, strict=True)) for row in found]

    def _shown_columns(self, failures: Table) -> list[str]:
        names = list(failures.names)
        if self.test == "condition" and not self.columns:
            return _mentioned(self.fails_if or "", names)[:_EXAMPLE_COLUMNS] or names[:1]
        return names[: _EXAMPLE_COLUMNS if self.test == "sql" else max(len(self.columns), 1)]

    def _judge_age(self, data: Data, table: str) -> Steps[Outcome]:
        """As in dbt, a table with no value is as old as can be, and a value in the future is fresh."""
        newest = data.table.native_query(self.failures_sql(table))
        if (column := newest.column_at(0)).type.kind != "timestamp":
            raise CheckError(f"freshness needs timestamps, and it found {column.type} values")
        (rows,) = yield from ask(Examples((column.read("timestamp"),), 2, table=newest))
        if len(rows) > 1:
            raise CheckError("the query of freshness must give one row")
        age = (data.now - rows[0][0]).total_seconds() if rows and rows[0][0] else None
        limits = (seconds_in(limit or "") for limit in (self.warn_after, self.error_after))
        warns, fails = (limit is not None and (age is None or age > limit) for limit in limits)
        message = "it has no value" if age is None else f"the newest value is {duration(max(age, 0))} old"
        if fails or warns:
            message += f"; it fails after {self.error_after}" if fails else f"; it warns after {self.warn_after}"
        expected = f"at most {self.warn_after or self.error_after} old"
        return self._verdict(fails, warns, message).replace(value=age, expected=expected)

    def as_rule(self, data: Data) -> tuple[Table, Rule] | None:
        """The tested rows, and a rule that the failing ones break. The search for segments takes those."""
        if not (sql := self.marked_sql(_table_sql(data))):
            return None
        rows = data.table.native_query(sql)
        own = " ".join(
            [*self.columns * (self.test != "unique_combination"), self.fails_if or "", MARK, "rc_key rc_found"]
        )
        return rows, _Unmarked(tuple(_mentioned(own, list(rows.names))))


class _Unmarked(Rule, listed=False):
    """`columns` are those that the test is about, which no segment may use."""

    columns: tuple[str, ...]
    skips_nulls = False

    def faults(self, data: Data) -> Mapping[str, Expr]:
        data.columns(self.columns)
        return {"failing": data.column(MARK).typed > 0}


def _table_sql(data: Data) -> str:
    if data.run.source.date_column:
        raise CheckError('dbt_test takes no "date_column": give the test a "where"')
    if not data.table.server:
        raise CheckError("dbt_test runs inside a database, so it needs a database's table, and not --engine spark")
    return data.table.server.relation_sql


def _mentioned(sql: str, names: list[str]) -> list[str]:
    return [name for name in names if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", sql)]
