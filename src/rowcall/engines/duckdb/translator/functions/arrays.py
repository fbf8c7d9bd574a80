"""Arrays. Spark keeps the order of first appearance, and treats null as an element like any other."""

from functools import partial

from rowcall.engines.duckdb.translator.casts import cast
from rowcall.engines.duckdb.translator.coercion import Mismatch, unify, wider
from rowcall.engines.duckdb.translator.functions.registry import Family, a_text, an_array, anything, of_kind
from rowcall.engines.duckdb.translator.functions.strings import join
from rowcall.engines.duckdb.translator.types import DAYS, MONTHS, element_of, sql_type
from rowcall.engines.duckdb.translator.values import (
    Value,
    fill,
    hashable,
    literal,
    make,
    none_is_null,
    placeholders,
    sort_key,
    struct_of,
)
from rowcall.plan.types import BOOLEAN, INT, NULL, TEXT, DataType, list_of
from rowcall.sparksql.errors import Unsupported

family = Family("Arrays")
_DISTINCT = "list_filter($0, lambda e, i: list_position($0, e) = i)"
_HAS_NULL = "list_count({0}) < len({0})"


@family.define("array", anything, optional=1, variadic=True)
def array(*values: Value) -> Value:
    items = unify(values) if values else []
    of = list_of(items[0].type if items else NULL)
    literals = tuple(value.literal for value in values)
    sql = f"[{', '.join(item.sql for item in items)}]"
    return Value(
        sql if items else f"CAST([] AS {sql_type(of)})", of, literals if items and None not in literals else None
    )


@family.define("size cardinality", of_kind("list", "map"), any_order=True)
def _size(value: Value) -> Value:
    return make(INT, f"CAST(coalesce({'len' if value.kind == 'list' else 'cardinality'}($0), -1) AS INTEGER)", value)


family.template("array_size", [an_array], INT, "CAST(len($0) AS INTEGER)", any_order=True)


def _with_item(template: str, result: DataType | None, items: Value, item: Value) -> Value:
    of = wider(element_of(items.type), item.type, to_text=False)
    if result == BOOLEAN and item.kind == "null":
        raise Mismatch("the value to look for is a null with no type")
    if not result and of.kind == "decimal" and element_of(items.type).kind == "integer":
        raise Mismatch("the array holds integers, and the value is a decimal")
    return make(result or list_of(of), template, hashable(cast(items, list_of(of))), cast(item, of))


for _name, _result, _template in (
    ("array_contains", BOOLEAN, (f"CASE WHEN list_contains($0, $1) THEN TRUE WHEN $1 IS NOT NULL "
f"AND NOT {_HAS_NULL.format('$0')} THEN FALSE END")),
    ("array_position", DataType("integer", 64), ("CASE WHEN $0 IS NOT NULL AND $1 IS NOT NULL "
"THEN CAST(coalesce(list_position($0, $1), 0) AS BIGINT) END")),
    ("array_remove", None, "CASE WHEN $1 IS NOT NULL THEN list_filter($0, lambda e: e IS DISTINCT FROM $1) END"),
    ("array_append", None, "CASE WHEN $0 IS NOT NULL THEN list_append($0, $1) END"),
    ("array_prepend", None, "CASE WHEN $0 IS NOT NULL THEN list_prepend($1, $0) END"),
):  # fmt: skip
    family.define(_name, an_array, anything, any_order=_name != "array_position", keeps_order=not _result)(
        partial(_with_item, _template, _result)
    )


def _with_both(template: str, result: DataType | None, left: Value, right: Value) -> Value:
    left, right = map(hashable, unify([left, right], to_text=False))
    return make(result or left.type, f"CASE WHEN $0 IS NOT NULL AND $1 IS NOT NULL THEN {template} END", left, right)


for _name, _result, _template in (
    ("array_union", None, fill(_DISTINCT, "list_concat($0, $1)")),
    ("array_intersect", None, ("list_filter($0, lambda e, i: list_position($0, e) = i "
"AND list_position($1, e) IS NOT NULL)")),
    ("array_except", None, "list_filter($0, lambda e, i: list_position($0, e) = i AND list_position($1, e) IS NULL)"),
    ("arrays_overlap", BOOLEAN, "CASE WHEN list_has_any($0, $1) THEN TRUE WHEN len($0) = 0 OR len($1) = 0 OR "
     f"NOT ({_HAS_NULL.format('$0')} OR {_HAS_NULL.format('$1')}) THEN FALSE END"),
):  # fmt: skip
    family.define(_name, an_array, an_array, any_order=True, keeps_order=not _result)(
        partial(_with_both, _template, _result)
    )

family.define("array_distinct", an_array, keeps_order=True)(lambda items: make(items.type, _DISTINCT, hashable(items)))
family.define("array_compact", an_array, keeps_order=True)(
    lambda items: make(items.type, "list_filter($0, lambda e: e IS NOT NULL)", items)
)


def _sorted(items: Value, order: str) -> Value:
    of = element_of(items.type)
    if not of.is_nested:
        return make(list_of(of), f"list_sort($0, {order})", items)
    keys = f"list_transform($0, lambda e: {sort_key(Value('e', of))})"
    return make(list_of(of), f"list_select($0, list_grade_up({keys}, {order}))", items)


@family.define("sort_array", an_array, BOOLEAN, optional=1, any_order=True)
def _sort_array(items: Value, ascending: Value | None = None) -> Value:
    rising = not ascending or ascending.constant("a direction")
    return _sorted(items, "'ASC', 'NULLS FIRST'" if rising else "'DESC', 'NULLS LAST'")


family.define("array_sort", an_array, any_order=True)(partial(_sorted, order="'ASC', 'NULLS LAST'"))


def _extreme(name: str, items: Value) -> Value:
    of = element_of(items.type)
    if of.is_nested:
        return make(of, "$0[1]", _sorted(items, f"'{'ASC' if name == 'min' else 'DESC'}', 'NULLS LAST'"))
    return make(of, f"list_{name}($0)", items)


for _name in ("min", "max"):
    family.define(f"array_{_name}", an_array, any_order=True)(partial(_extreme, _name))


@family.define("array_join", an_array, a_text, a_text, optional=1)
def _array_join(items: Value, separator: Value, for_null: Value | None = None) -> Value:
    texts = "list_transform($0, lambda e: coalesce(e, $2))" if for_null else "$0"
    joined = join(texts, separator if separator.literal is not None else Value("$1", TEXT))
    template = f"CASE WHEN $0 IS NOT NULL{' AND $2 IS NOT NULL' * bool(for_null)} THEN {joined} END"
    return make(TEXT, template, cast(items, list_of(TEXT)), separator, for_null or "NULL")


@family.define("slice", an_array, INT, INT)
def _slice(items: Value, start: Value, length: Value) -> Value:
    first = "CASE WHEN $1 < 0 THEN len($0) + $1 + 1 ELSE $1 END"
    template = (
        "CASE WHEN $0 IS NULL OR $1 IS NULL OR $2 IS NULL THEN NULL "
        "WHEN $1 = 0 OR $2 < 0 THEN error('slice() needs a start other than 0 and a length of at least 0') "
        f"WHEN {first} < 1 THEN [] ELSE list_slice($0, {first}, {first} + $2 - 1) END"
    )
    return make(items.type, template, items, start, length)


@family.define("flatten", an_array, keeps_order=True)
def _flatten(lists: Value) -> Value:
    inner = an_array(Value("", element_of(lists.type))).type
    return make(inner, f"CASE WHEN NOT {_HAS_NULL.format('$0')} THEN flatten($0) END", lists)


@family.define("array_repeat", anything, INT)
def _array_repeat(item: Value, count: Value) -> Value:
    return make(list_of(item.type), "list_transform(range($1), lambda i: $0)", item, count)


@family.define("sequence", anything, anything, anything, optional=1)
def _sequence(start: Value, stop: Value, step: Value | None = None) -> Value:
    if start.kind == stop.kind == "date" and (not step or step.type in (DAYS, MONTHS)):
        if step and step.type == MONTHS:
            count = "date_diff('month', $0, $1) // $2"
            months = (
                f"list_transform(range({count} + 1), lambda i: CAST($0 + to_months(CAST(i * $2 AS INTEGER)) AS DATE))"
            )
            template = f"list_filter({months}, lambda e: e BETWEEN least($0, $1) AND greatest($0, $1))"
            return make(list_of(start.type), _checked(template, "$2"), start, stop, step)
        by = "$2 // 86400000000" if step else "CASE WHEN $0 <= $1 THEN 1 ELSE -1 END"
        template = f"list_transform(generate_series(0, $1 - $0, {by}), lambda i: $0 + CAST(i AS INTEGER))"
        return make(list_of(start.type), _checked(template, by), start, stop, step or literal(1))
    values = unify([value for value in (start, stop, step) if value])
    if values[0].kind != "integer":
        raise Unsupported("sequence() of anything but integers or dates")
    by = "$2" if step else "CASE WHEN $0 <= $1 THEN 1 ELSE -1 END"
    of = list_of(values[0].type)
    return make(of, _checked(f"CAST(generate_series($0, $1, {by}) AS {sql_type(of)})", by), *values)


def _checked(template: str, step: str) -> str:
    wrong = f"{step} = 0 OR ($0 < $1 AND {step} < 0) OR ($0 > $1 AND {step} > 0)"
    return f"CASE WHEN {wrong} THEN error('the step of sequence() never reaches its end') ELSE {template} END"


def arrays_zip(named_lists: list[tuple[str, Value]]) -> Value:
    lists = [an_array(each) for _, each in named_lists]
    slots = placeholders(len(lists))
    entry = struct_of([(name, Value(f"${i}[i]", element_of(each.type))) for i, (name, each) in enumerate(named_lists)])
    longest = ", ".join(f"len({slot})" for slot in slots)
    zipped = f"list_transform(range(1, greatest({longest}) + 1), lambda i: {entry.sql})"
    return make(list_of(entry.type), f"CASE WHEN {none_is_null(slots)} THEN {zipped} END", *lists)
