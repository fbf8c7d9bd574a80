"""Text and names as DuckDB spells them."""

from rowcall.sparksql.errors import Unsupported


def quote(text: str) -> str:
    """A string literal."""
    literal = "'" + text.replace("'", "''") + "'"
    return "(" + literal.replace("\0", "' || chr(0) || '") + ")" if "\0" in text else literal


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def refusal(construct: str) -> str:
    """An expression that stops the query, for a branch that only values with no proved answer reach."""
    return f"error({quote(str(Unsupported(construct)))})"
