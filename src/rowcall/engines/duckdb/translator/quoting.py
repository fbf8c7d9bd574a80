"""Writes text, names and run-time errors in DuckDB's SQL."""

import re

from rowcall.sparksql.errors import OVERFLOW, Unsupported


def quote(text: str) -> str:
    """A string literal."""
    literal = "'" + text.replace("'", "''") + "'"
    return "(" + literal.replace("\0", "' || chr(0) || '") + ")" if "\0" in text else literal


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def overflow() -> str:
    """An expression that fails the query, for where Spark would wrap an integer round."""
    return f"error({quote(OVERFLOW)})"


def refusal(construct: str) -> str:
    """An expression that fails the query, for values on which DuckDB is not known to give Spark's answer."""
    return f"error({quote(str(Unsupported(construct)))})"


def with_failing_casts(sql: str) -> str:
    """Replaces each error() by a cast that fails with its message. DuckDB allows no error() in a window's ORDER BY."""
    return re.sub(
        r"""\berror\(((?:'[^']*')+)\)|'[^']*'|"[^"]*\"""",
        lambda found: f"CASE WHEN CAST({found[1]} AS BOOLEAN) THEN NULL END" if found[1] else found[0],
        sql,
    )
