"""What a database declares about its tables, and the standard queries that ask for it."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from rowcall.plan.planner import grouped

Name = tuple[str | None, str]  # a table's schema, if one was named, and the table

# `{views}` is the information_schema. `{schema}` and `{table}` are SQL values.
TABLES = "SELECT table_name, table_type FROM {views}.tables WHERE table_schema = {schema}"
NOT_NULL = """
    SELECT column_name FROM {views}.columns
    WHERE table_schema = {schema} AND table_name = {table} AND is_nullable = 'NO' ORDER BY ordinal_position
"""
KEYS = """
    SELECT c.constraint_name, c.constraint_type, k.column_name, p.table_schema, p.table_name, p.column_name
    FROM {views}.table_constraints c
    JOIN {views}.key_column_usage k ON k.constraint_schema = c.constraint_schema
        AND k.constraint_name = c.constraint_name AND k.table_name = c.table_name
    LEFT JOIN {views}.referential_constraints r ON r.constraint_schema = c.constraint_schema
        AND r.constraint_name = c.constraint_name
    LEFT JOIN {views}.key_column_usage p ON p.constraint_schema = r.unique_constraint_schema
        AND p.constraint_name = r.unique_constraint_name AND p.ordinal_position = k.position_in_unique_constraint
    WHERE c.table_schema = {schema} AND c.table_name = {table}
        AND c.constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')
    ORDER BY c.constraint_name, k.ordinal_position
"""


class Key(NamedTuple):
    kind: Literal["PRIMARY KEY", "UNIQUE", "FOREIGN KEY"]
    columns: tuple[str, ...]
    parent: Name | None = None  # the table that a foreign key points to. Its schema is None if it is this table's
    parent_columns: tuple[str, ...] = ()


class Declared(NamedTuple):
    """A table's constraints. Many warehouses let keys be declared and do not enforce them."""

    keys: Sequence[Key]
    not_null: Sequence[str]


def keys_from(rows: Iterable[Sequence[Any]], own_schema: str | None = None) -> list[Key]:
    """The keys in rows like those of `KEYS`. One is left out if it has a part that is no column, or that is hidden."""
    keys = []
    for parts in grouped(rows, lambda row: (row[0], row[1])):
        _, (kind, *_), columns, (schema, *_), (table, *_), parent_columns = zip(*parts, strict=True)
        if kind != "FOREIGN KEY" and all(columns):
            keys.append(Key(kind, columns))
        elif all(columns) and all(parent_columns):
            keys.append(Key(kind, columns, (None if schema == own_schema else schema, table), parent_columns))
    return list(dict.fromkeys(keys))
