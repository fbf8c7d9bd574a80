"""Maps and structs, and reaching inside them and arrays."""

from rowcall.base.errors import CheckError
from rowcall.base.wording import did_you_mean
from rowcall.engines.duckdb.translator.casts import cast
from rowcall.engines.duckdb.translator.coercion import Mismatch, implicit, unify, wider
from rowcall.engines.duckdb.translator.functions.arrays import array
from rowcall.engines.duckdb.translator.functions.patterns import split
from rowcall.engines.duckdb.translator.functions.registry import Family, a_map, a_text, an_array, anything, of_kind
from rowcall.engines.duckdb.translator.types import element_of, key_of, spark_type
from rowcall.engines.duckdb.translator.values import (
    Value,
    fields_of,
    hashable,
    literal,
    make,
    none_is_null,
    placeholders,
    struct_of,
)
from rowcall.plan.types import BOOLEAN, INT, TEXT, DataType, list_of, map_of

family = Family("Maps and structs")


def extract(value: Value, key: Value) -> Value:
    """`value[key]`, or `value.key`."""
    if value.kind == "map":
        return make(element_of(value.type), "map_extract_value($0, $1)", value, implicit(key, key_of(value.type)))
    if value.kind == "struct":
        name = key.constant("a field name")
        fields = fields_of(value)
        matches = [inner for each, inner in fields if each.lower() == str(name).lower()]
        if len(matches) != 1:
            raise CheckError(f'there is no field "{name}".{did_you_mean(str(name), dict(fields))}')
        return matches[0]
    if value.kind == "list" and element_of(value.type).kind == "struct" and isinstance(key.literal, str):
        inner = extract(Value("e", element_of(value.type)), key)
        return make(list_of(inner.type), f"list_transform($0, lambda e: {inner.sql})", value)
    if value.kind == "list" and key.kind == "integer":
        return _get(value, cast(key, INT))
    part = key.sql if key.literal is not None else spark_type(key.type)
    raise Mismatch(f"a value of type {spark_type(value.type)} has no part {part}")


@Family("Arrays").define("get", an_array, INT)
def _get(items: Value, index: Value) -> Value:
    plain = index.literal is not None and index.literal >= 0
    position = str(index.literal + 1) if plain else "CASE WHEN $1 >= 0 THEN CAST($1 AS BIGINT) + 1 END"
    return make(element_of(items.type), f"list_extract($0, {position})", items, index)


@Family("Arrays").define("element_at try_element_at", of_kind("list", "map"), anything)
def _element_at(value: Value, key: Value) -> Value:
    if value.kind == "map":
        return extract(*_same_key(value, key))
    if key.kind != "integer" or key.type.bits > 32:
        raise Mismatch(f"expected int, found {spark_type(key.type)}")
    position = "$1" if key.literal else "CASE WHEN $1 = 0 THEN error('element_at() counts from 1') ELSE $1 END"
    return make(element_of(value.type), f"list_extract($0, {position})", value, implicit(key, INT))


def _same_key(value: Value, key: Value) -> tuple[Value, Value]:
    of = wider(key_of(value.type), key.type, to_text=False)
    return cast(value, map_of(of, element_of(value.type))), cast(key, of)


@family.define("map_contains_key", a_map, anything)
def _map_contains_key(value: Value, key: Value) -> Value:
    if key.kind == "null":
        raise Mismatch("the key to look for is a null with no type")
    return make(BOOLEAN, "map_contains($0, $1)", *_same_key(value, key))


family.define("map_keys", a_map)(lambda value: make(list_of(key_of(value.type)), "map_keys($0)", value))
family.define("map_values", a_map)(lambda value: make(list_of(element_of(value.type)), "map_values($0)", value))


@family.define("map_entries", a_map)
def _map_entries(value: Value) -> Value:
    entry = DataType("struct", fields=(("key", key_of(value.type)), ("value", element_of(value.type))))
    return make(list_of(entry), "map_entries($0)", value)


@family.define("map_from_arrays", an_array, an_array)
def _map_from_arrays(keys: Value, values: Value) -> Value:
    return make(map_of(element_of(keys.type), element_of(values.type)), "map($0, $1)", hashable(keys), values)


@family.define("map_from_entries", an_array)
def _map_from_entries(entries: Value) -> Value:
    fields = element_of(entries.type).fields
    if len(fields) != 2:
        raise Mismatch("expected an array of structs with two fields")
    template = "CASE WHEN list_count($0) = len($0) THEN map_from_entries($0) END"
    return make(map_of(fields[0][1], fields[1][1]), template, entries)


@family.define("map", anything, optional=1, variadic=True)
def _map(*values: Value) -> Value:
    if len(values) % 2:
        raise Mismatch("expected keys and values in pairs")
    return _map_from_arrays(array(*values[::2]), array(*values[1::2]))


@family.define("map_concat", a_map, variadic=True)
def _map_concat(*values: Value) -> Value:
    maps = unify(values)
    slots = placeholders(len(maps))
    entries = ", ".join(f"map_entries({slot})" for slot in slots)
    return make(maps[0].type, f"CASE WHEN {none_is_null(slots)} THEN map_from_entries(flatten([{entries}])) END", *maps)


@family.define("str_to_map", a_text, a_text, a_text, optional=2)
def _str_to_map(text: Value, between: Value | None = None, within: Value | None = None) -> Value:
    pair = split(Value("p", TEXT), within or literal(":"), literal(2)).sql
    pairs = make(list_of(list_of(TEXT)), f"list_transform($0, lambda p: {pair})", split(text, between or literal(",")))
    return make(
        map_of(TEXT, TEXT), "map(list_transform($0, lambda p: p[1]), list_transform($0, lambda p: p[2]))", pairs
    )


@family.define("named_struct", anything, variadic=True)
def _named_struct(*values: Value) -> Value:
    if len(values) % 2 or any(name.kind != "text" for name in values[::2]):
        raise Mismatch("expected names and values in pairs")
    return struct_of(
        [(name.constant("a field name"), value) for name, value in zip(values[::2], values[1::2], strict=True)]
    )
