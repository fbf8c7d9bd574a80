"""Writes names and text into Spark SQL. It does not load sqlglot."""

import re
from datetime import date, datetime
from decimal import Decimal

# The words that Spark or sqlglot does not always take for a column's name.
_KEYWORDS = (
    r"all|alter|and|any|as|between|case|cast|create|current_\w+|describe|distinct|drop|else|end|except|exists|false|"
    r"fetch|for|from|glob|grant|group|having|ilike|in|intersect|interval|into|is|join|lateral|like|minus|not|notnull|"
    r"null|on|or|order|partitioned_by|qualify|regexp|returning|revoke|rlike|rollback|select|serdeproperties|"
    r"session_user|some|table|tablesample|then|to|true|uncache|union|user|using|values|when|where|with|xor"
)


def backquoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def string_literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def column_name(name: str) -> str:
    """The name as a person would write it: in backquotes only if it needs them."""
    is_bare = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and not re.fullmatch(_KEYWORDS, name.lower())
    return name if is_bare else backquoted(name)


def constant(value: object) -> str:
    """A boolean, a finite number, a date, a timestamp in UTC or text, in a form that is safe to print and to paste."""
    match value:
        case bool():
            return str(value).lower()
        case int() | Decimal():
            return f"{Decimal(value):f}"
        case float():  # with no exponent it would be a decimal, which may become a different float if it is long
            return repr(value) + "e0" * (len(repr(value)) > 15 and "e" not in repr(value))
        case datetime():
            return f"timestamp '{value.isoformat(' ').removesuffix(' 00:00:00')}'"
        case date():
            return f"date '{value}'"
    # Both a suite file and Spark would take ${…} for a variable.
    text = string_literal(str(value)).replace("${", r"\u0024{")
    return "".join(c if c.isprintable() else rf"\u{ord(c):04x}" if c <= "\uffff" else rf"\U{ord(c):08x}" for c in text)
