"""Functions that make rows. Each gives its columns as lists of one length."""

from rowcall.engines.duckdb.translator.coercion import Mismatch
from rowcall.engines.duckdb.translator.functions.arrays import array
from rowcall.engines.duckdb.translator.functions.json import top_level_field
from rowcall.engines.duckdb.translator.functions.registry import Family, an_array, an_int, anything, call, of_kind
from rowcall.engines.duckdb.translator.functions.structs import extract
from rowcall.engines.duckdb.translator.types import element_of
from rowcall.engines.duckdb.translator.values import NULL_VALUE, Value, literal, make
from rowcall.plan.types import INT, TEXT, list_of

family = Family("Generators")
Columns = list[tuple[str, Value]]


@family.define("explode explode_outer", of_kind("list", "map"), role="generator", any_order=True)
def _explode(value: Value) -> Columns:
    if value.kind == "list":
        return [("col", value)]
    return [("key", call("map_keys", value)), ("value", call("map_values", value))]


@family.define("posexplode posexplode_outer", of_kind("list", "map"), role="generator")
def _posexplode(value: Value) -> Columns:
    columns = _explode(value)
    return [("pos", make(list_of(INT), "CAST(range(len($0)) AS INTEGER[])", columns[0][1])), *columns]


@family.define("inline inline_outer", an_array, role="generator")
def _inline(items: Value) -> Columns:
    if not element_of(items.type).fields:
        raise Mismatch("expected an array of structs")
    return [(name, extract(items, literal(name))) for name, _ in element_of(items.type).fields]


@family.define("json_tuple", of_kind("text"), TEXT, variadic=True, role="generator")
def _json_tuple(document: Value, *names: Value) -> Columns:
    return [(f"c{i}", array(top_level_field(document, name.constant("a field name")))) for i, name in enumerate(names)]


@family.define("stack", an_int, anything, variadic=True, role="generator")
def _stack(count: Value, *cells: Value) -> Columns:
    rows = count.constant("a number of rows")
    if not 1 <= rows <= len(cells):
        raise Mismatch("expected at least one row, and a value for each")
    width = -(-len(cells) // rows)
    padded = [*cells, *[NULL_VALUE] * (rows * width - len(cells))]
    if any(len({cell.type for cell in padded[i::width]} - {NULL_VALUE.type}) > 1 for i in range(width)):
        raise Mismatch("the values of one column differ in type")
    return [(f"col{i}", array(*padded[i::width])) for i in range(width)]
