"""The options of a dbt test, and the SQL that they stand for.

The database works out every answer, with its own collations and casts, so that the answer is the one that dbt gets.
"""

import dataclasses
import re
from typing import Literal

from rowcall.base.options import INTERNAL
from rowcall.kinds.core.check import Kind

MARK = "rc_fails"
COUNT = "count(*)"
NAME = r'(?:[^\W\d][\w$]*|"(?:[^"]|"")+"|`[^`]+`)'  # of a column or a table, perhaps in quotes
_NOT_FOUND = "coalesce(rc_found, 0) = 0"  # where an outer join finds no row, ClickHouse gives 0 and not null


class DbtSql(Kind, listed=False):
    test: Literal[
        "not_null", "unique", "unique_combination", "accepted_values", "not_accepted_values", "relationships",
        "condition", "aggregate", "freshness", "sql",
    ]  # fmt: skip
    columns: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    to: str | None = None
    field: str | None = None
    measure: str | None = None
    fails_if: str | None = None
    query: str | None = None
    where: str | None = None
    warn_if: str = "!= 0"
    error_if: str = "!= 0"
    fail_calc: str = COUNT
    limit: int | None = None
    warn_error: bool = False
    warn_after: str | None = None
    error_after: str | None = None
    depends_on: tuple[str, ...] = ()
    problem: str | None = dataclasses.field(default=None, metadata=INTERNAL)  # why it cannot be run

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(unquoted(each) if re.fullmatch(NAME, each) else each for each in self.columns)

    def rows_of(self, table: str) -> str:
        """What follows FROM. The subquery has dbt's name for it, since a test's SQL may use that."""
        return f"(select * from {table} where {self.where}\n) dbt_subquery" if self.where else table

    @property
    def row_condition(self) -> str | None:
        """True for a failing row, if that depends on the row alone."""
        if self.test == "not_null":
            return f"{self.columns[0]} is null"
        if self.test in ("accepted_values", "not_accepted_values"):
            return f"({self.columns[0]}) {'not ' * (self.test == 'accepted_values')}in ({', '.join(self.values)})"
        return f"{self.fails_if}\n" if self.test == "condition" else None

    @property
    def in_shared_scan(self) -> str | None:
        """An aggregate that is 0 just when the test's query gives no row. Unless `counts_values`, it counts them."""
        if self.test == "unique":
            return f"count({self.columns[0]}) - count(distinct {self.columns[0]})"
        if self.test == "aggregate":
            return f"case when {self.fails_if}\n then 1 else 0 end"
        condition = self.row_condition
        # Inside an aggregate, a database may run a subquery again for each row.
        if condition and not re.search(r"(?i)\bselect\b", condition):
            return f"count(case when {condition} then 1 end)"
        return None

    @property
    def counts_values(self) -> bool:
        """Whether a failure is a value, however many rows have it."""
        return self.test in ("unique", "unique_combination", "accepted_values", "not_accepted_values")

    def failures_sql(self, table: str) -> str:
        """The query that gives a row for each failure. Its columns have dbt's names, which `fail_calc` may use."""
        rows, keys = self.rows_of(table), ", ".join(self.columns)
        match self.test:
            case "unique":
                repeated = f"where {keys} is not null group by {keys} having count(*) > 1"
                return f"select {keys} as unique_field, count(*) as n_records from {rows} {repeated}"
            case "unique_combination":
                return f"select {keys}, count(*) as n_records from {rows} group by {keys} having count(*) > 1"
            case "accepted_values" | "not_accepted_values":
                failing = f"where {self.row_condition} group by {keys}"
                return f"select {keys} as value_field, count(*) as n_records from {rows} {failing}"
            case "relationships":
                child = f"(select {keys} as from_field from {rows} where {keys} is not null) child"
                parent = f"(select {self.field} as to_field, 1 as rc_found from {self.to}) parent"
                joined = f"{child} left join {parent} on child.from_field = parent.to_field"
                return f"select from_field from {joined} where {_NOT_FOUND}"
            case "aggregate":
                measured = f"select {self.measure} as measured, {self.in_shared_scan} as {MARK} from {rows}"
                return f"select measured from ({measured}) rc_measured where {MARK} = 1"
            case "freshness":
                return f"{self.query}\n" if self.query else f"select max({keys}) as newest from {rows}"
            case "sql":
                return f"{self.query}\n"
        return f"select {keys or '*'} from {rows} where {self.row_condition}"

    def marked_sql(self, table: str) -> str | None:
        """The tested rows, with a column that is 1 for those that fail. None if a failure is not made of rows."""
        rows, keys, condition = self.rows_of(table), ", ".join(self.columns), self.row_condition
        if self.test in ("unique", "unique_combination"):
            condition = f"count(*) over (partition by {keys}) > 1"
            condition += f" and {keys} is not null" if self.test == "unique" else ""
        elif self.test == "relationships":
            parent = f"(select distinct {self.field} as rc_key, 1 as rc_found from {self.to}) rc_parent"
            rows += f" left join {parent} on {keys} = rc_key"
            condition = f"{keys} is not null and {_NOT_FOUND}"
        marked = f"select *, case when {condition} then 1 else 0 end as {MARK} from {rows}"
        return marked if condition else None


def unquoted(name: str) -> str:
    return name[1:-1].replace(name[0] * 2, name[0]) if name[0] in '"`' else name
