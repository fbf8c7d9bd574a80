"""The queries that give the failed rows and the clean ones."""

import json
from collections.abc import Mapping, Sequence

from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.result import Result
from rowcall.jobs.rows.rules import broken_rules
from rowcall.kinds.core.run import Run
from rowcall.plan import functions as fn
from rowcall.plan.expr import TRUE, Expr, Function, any_true, literal, name
from rowcall.plan.query import numbered, parts_of, prepare_and_select
from rowcall.plan.subqueries import LOOKUPS, USER_SQL
from rowcall.plan.table import ROW_NUMBER
from rowcall.plan.types import TEXT, list_of

_present = Function("present", list_of(TEXT))  # a list of the arguments that are not null
_json_text = Function("json_text", TEXT)  # any value as JSON: text has its quotes, and null is the word `null`


class RowSplitter:
    """A table's rows, with their values as stored. Failed rows gain the columns `rules_name` and `line_name`.

    With `warned`, the failed rows are those that break a `warn` rule and no other.
    """

    def __init__(self, job: CheckJob, result: Result, run: Run, same_reading: bool, warned: bool = False) -> None:
        self.table = table = run.table
        self.rules = broken_rules(job, result, run, same_reading, "error")
        self.broken = any_true(self.rules.values())
        if warned:
            self.rules = broken_rules(job, result, run, same_reading, "warn")
            self.broken = any_true(self.rules.values()) & ~self.broken
        self.line_rule = next((check.name for check in result.checks if check.kind == "well_formed"), "well_formed")
        self.source = table.origin
        self.rules_name, self.line_name = (_unused_name(word, table.names) for word in ("_failed_rules", "_raw_line"))
        self.malformed = 0 if warned else table.defects().malformed

    def columns(self, failed: bool, flat: bool = False) -> str:
        """The rows as columns. With `flat`, the names of the broken rules are joined into one text."""
        outputs = [(column.name, fn.restored(column.stored)) for column in self.table.columns()]
        if not failed:
            return self._query(outputs, failed)
        blanks = [fn.restored(literal(None, value.type)) for _, value in outputs]
        outputs.append((self.rules_name, rule_names(self.rules, flat)))
        if self.table.is_text:
            outputs.append((self.line_name, literal(None, TEXT)))
        return self._query(outputs, failed, [*blanks, rule_names({self.line_rule: TRUE}, flat), name("text", TEXT)])

    def records(self, record: Expr, failed: bool) -> str:
        """Each record's own text, with further keys for the columns of Hive-style folders and for the rules."""
        more = {self.table.names[i]: self.table.column_at(i).stored for i in self.source.folders}
        more |= {self.rules_name: rule_names(self.rules)} if failed else {}
        line = {self.rules_name: rule_names({self.line_rule: TRUE}), self.line_name: name("text", TEXT)}
        return self._query([("record", _with_keys(record, more))], failed, [_with_keys(literal("{}"), line)])

    def positions(self, failed: bool) -> str:
        """The position of each row, from 1, and the rules that it broke."""
        return self._query([("place", ROW_NUMBER), ("rules", rule_names(self.rules))], failed, numbers=True)

    def _query(
        self,
        outputs: Sequence[tuple[str, Expr]],
        failed: bool,
        malformed_values: Sequence[Expr] = (),
        numbers: bool = False,
    ) -> str:
        table, dialect, broken = self.table, self.table.engine.dialect, self.broken
        if failed and table.origin.server:
            from rowcall.plan.pushdown.rows import rows_meeting

            table, rewrite = rows_meeting(table, broken, [value for _, value in outputs])
            broken, outputs = rewrite(broken), [(column, rewrite(value)) for column, value in outputs]
        ordered = numbers or (not self.table.engine.distributed and any(map(_may_reorder_rows, parts_of([broken]))))
        inner = numbered("v", (value for _, value in outputs)) | ({"place": ROW_NUMBER} if ordered else {})
        rows = prepare_and_select(table, inner, where=broken if failed else ~broken)
        named = ", ".join(f"v{i} AS {dialect.quote(column)}" for i, (column, _) in enumerate(outputs))
        sql = f"SELECT {named} FROM ({rows}) AS r" + (" ORDER BY r.place" if ordered else "")
        if failed and self.malformed:
            values = ", ".join(map(dialect.sql, malformed_values))
            sql = f"({sql}) UNION ALL (SELECT {values} FROM ({self.table.engine.malformed_sql(self.source)}) AS m)"
        return sql


def _may_reorder_rows(part: Expr) -> bool:
    return part.function in LOOKUPS or (part.function is USER_SQL and not part.value.of_one_row)


def rule_names(rules: Mapping[str, Expr], flat: bool = False) -> Expr:
    names = [literal(rule).only(failing) for rule, failing in rules.items()] or [literal(None, TEXT)]
    return fn.concat_ws("; ", *names) if flat else _present(*names)


def _with_keys(record: Expr, more: Mapping[str, Expr]) -> Expr:
    """The text of a JSON object, with further keys at its end."""
    if not more:
        return record
    pairs = (fn.concat_ws(":", json.dumps(key), _json_text(value)) for key, value in more.items())
    comma = literal(",").only(~fn.fits(record, r"\s*\{\s*\}\s*"))
    return fn.concat_ws("", fn.erase(record, r"\}\s*$"), comma, fn.concat_ws(",", *pairs), "}")


def _unused_name(word: str, names: Sequence[str]) -> str:
    taken = {each.lower() for each in names}
    while word in taken:
        word += "_"
    return word
