"""A translated expression, and the SQL templates that combine such expressions."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.translator.quoting import identifier, quote
from rowcall.engines.duckdb.translator.types import CALENDAR, Unordered, element_of, sql_type
from rowcall.plan.types import BIGINT, BOOLEAN, DOUBLE, INT, NULL, TEXT, DataType, decimal
from rowcall.sparksql.errors import Unsupported
from rowcall.sparksql.limits import limited

_SHORT = 90
_SLOT = re.compile(r"""'[^']*'|"[^"]*"|\$(\d+)""")
_CONSTANT = re.compile(r"(?:CAST\()?(?:'[^']*'|\(?-?[\d.]+\)?|NULL|TRUE|FALSE)(?: AS [\w(,)]+\))?")

UNORDERED = "relying on the order of collect_list() or collect_set() without sort_array()"


class Value(NamedTuple):
    """DuckDB SQL that needs no brackets around it, with its Spark type, and its value if it is a literal."""

    sql: str
    type: DataType
    literal: Any = None
    exact: str = ""  # for a sum of integers, its SQL in a wider type, so that a long sum is narrowed only once
    is_computed: bool = False  # its `literal` is known, but was not written as one, as in cast(3 as int)
    units: tuple[str, ...] = ()  # for an interval, the fields that Spark's type has, if that is known

    @property
    def kind(self) -> str:
        return self.type.kind

    def constant(self, what: str) -> Any:
        if self.literal is None:
            raise Unsupported(f"{what} that is not a literal")
        return self.literal


NULL_VALUE = Value("NULL", NULL)
NAN = "CAST('nan' AS DOUBLE)"


def literal(value: str | bool | int | float | Decimal) -> Value:
    match value:
        case str():
            return Value(quote(value), TEXT, value)
        case bool():
            return Value(str(value).upper(), BOOLEAN, value)
        case int() if abs(value) < 2**31:
            return Value(f"({value})" if value < 0 else str(value), INT, value)
        case int() if -(2**63) <= value < 2**63:
            return typed(value, INT if value == -(2**31) else BIGINT)
        case float():
            return typed(value, DOUBLE)
    _, digits, exponent = Decimal(value).as_tuple()
    scale = max(-int(exponent), 0)
    precision = max(len(digits) + max(int(exponent), 0), scale)
    if precision > 38:
        raise CheckError("a number in the SQL has more than 38 digits")
    return typed(Decimal(value), decimal(precision, scale))


def typed(number: int | float | Decimal, of: DataType) -> Value:
    text = f"{number:f}" if isinstance(number, Decimal) else str(number)
    return Value(f"CAST('{text}' AS {sql_type(of)})", of, number)


def fill(template: str, *arguments: Value | str) -> str:
    """The template with `$0`, `$1`… replaced by the arguments.

    Arguments are bound to lambda variables instead in two cases: if a long one is used twice, so that nested calls do
    not multiply the text, and if the template has a lambda or TRY, inside which DuckDB allows no subquery or aggregate.
    """
    texts = [argument if isinstance(argument, str) else argument.sql for argument in arguments]
    uses = Counter(int(slot) for slot in _SLOT.findall(template) if slot)
    free = [slot for slot in sorted(uses) if not _CONSTANT.fullmatch(texts[slot])]
    closed = "lambda " in template or "try(" in template
    bound = free if closed or any(uses[slot] > 1 and len(texts[slot]) > _SHORT for slot in free) else []
    names = {slot: f'"${slot}"' for slot in bound}
    sql = _SLOT.sub(lambda found: names.get(int(found[1]), texts[int(found[1])]) if found[1] else found[0], template)
    if bound:
        sql = f"invoke(lambda {', '.join(names.values())}: {sql}, {', '.join(texts[slot] for slot in bound)})"
    return limited(sql)


def placeholders(count: int) -> list[str]:
    return [f"${i}" for i in range(count)]


def none_is_null(values: Iterable[Value | str]) -> str:
    return " AND ".join(f"{value if isinstance(value, str) else value.sql} IS NOT NULL" for value in values)


def make(result: DataType, template: str, *arguments: Value | str) -> Value:
    return Value(fill(template, *arguments), result)


def struct_of(fields: list[tuple[str, Value]]) -> Value:
    names = [name.lower() for name, _ in fields]
    if not fields or not all(names) or len(set(names)) < len(names):
        raise Unsupported("a struct with no fields, an unnamed field or two fields of one name")
    packed = ", ".join(f"{identifier(name)} := {value.sql}" for name, value in fields)
    return Value(f"struct_pack({packed})", DataType("struct", fields=tuple((name, v.type) for name, v in fields)))


def fields_of(struct: Value) -> list[tuple[str, Value]]:
    return [(name, Value(f"struct_extract({struct.sql}, {quote(name)})", of)) for name, of in struct.type.fields]


def key_sql(value: Value) -> str:
    """A key for GROUP BY or ORDER BY. A constant is cast, so that DuckDB does not read it as a column's position."""
    plain = value.literal is None and value.sql != "NULL"
    return value.sql if plain else f"CAST({value.sql} AS {sql_type(value.type)})"


def sort_key(value: Value) -> str:
    """SQL that sorts as the value does on Spark, where a null inside a struct or an array comes first."""
    if not hashable(value).type.is_nested:
        return key_sql(value)
    if value.kind == "list":
        key = sort_key(Value("e", element_of(value.type)))
        return fill(f"list_transform($0, lambda e: row(e IS NOT NULL, {key}))", value)
    keys = ", ".join(f"{inner.sql} IS NOT NULL, {sort_key(inner)}" for _, inner in fields_of(Value("$0", value.type)))
    return fill(f"CASE WHEN $0 IS NOT NULL THEN row({keys}) END", value)


def order_by(keys: Iterable[tuple[Value, str]]) -> str:
    """An ORDER BY clause, from each key and its direction."""
    return "ORDER BY " + ", ".join(f"{sort_key(key)} {direction}" for key, direction in keys)


def hashable(value: Value) -> Value:
    """Returns the value, unless it cannot be tested for equality: it is an unordered list, or holds a map."""
    if isinstance(value.type, Unordered):
        raise Unsupported(UNORDERED)
    if any(inner.kind == "map" for inner in value.type.walk()):
        raise Unsupported("comparing or grouping maps")
    if value.type == CALENDAR:
        raise Unsupported("comparing or grouping the results of make_interval()")
    return value
