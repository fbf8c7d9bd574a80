"""JSON in text. Spark's reader and DuckDB's forgive different faults, so each document is vetted first."""

import re

from rowcall.base.words import show
from rowcall.plan.types import DOUBLE, INT, TEXT, DataType, list_of
from rowcall.sparksql.casts import cast
from rowcall.sparksql.datatypes import read_schema
from rowcall.sparksql.errors import Unsupported
from rowcall.sparksql.functions.registry import Family, of_kind
from rowcall.sparksql.quoting import quote, refusal
from rowcall.sparksql.values import Value, element_of, fields_of, fill, key_of, make, named, spelled, struct_of

family = Family("JSON")
_a_document = of_kind("text", "null")
_STRING = r'"(?:[^"\\]|\\.)*"'
_OUTSIDE = f'(?s)^(?:[^"]|{_STRING})*'
_STEP = re.compile(r"\.([^.\[]+)|\['([^'?]+)'\]|\[([0-9]{1,9}|\*)\]")
# Numbers and escapes that the two engines write differently.
_RESPELLED = rf"{_OUTSIDE}(?:\d[eE]|\d{{8}}\.|\b0\.000|\d{{19}})|\\u00"


def _document(text: Value) -> str:
    """The text if Spark can read it, null if it cannot, and a refusal if only Spark can."""
    brackets = rf"regexp_extract_all(regexp_replace(trim($0), '(?s){_STRING}', '', 'g'), '[][{{}}]|[^][{{}}]+')"
    steps = f"list_transform({brackets}, lambda e: CASE WHEN e IN ('[', '{{') THEN 1 WHEN e IN (']', '}}') THEN -1 ELSE 0 END)"
    ends_early = f"list_reduce(list_prepend(1, {steps}[2:-2]), lambda d, e: CASE WHEN d = 0 THEN 0 ELSE d + e END) = 0"
    forgiven = rf"""regexp_matches($0, '{_OUTSIDE}(?:''|"(?:[^"\\]|\\.)*(?:[\x00-\x1f]|\\u[dD]))')"""
    return fill(
        rf"CASE WHEN json_valid($0) THEN CASE WHEN NOT regexp_matches($0, '{_OUTSIDE}(?:,\s*[]}}]|(?i:nan|inf))') THEN $0 END "
        rf"WHEN regexp_matches($0, '^\s*[[{{]') THEN CASE WHEN {forgiven} OR {ends_early} "
        f"THEN {refusal('JSON with single quotes, control characters or text after its end')} END END",
        cast(text, TEXT),
    )


def _as_text(node: str) -> str:
    """A JSON value as get_json_object gives it: a string bare, anything else as compact JSON."""
    number = cast(Value("CAST($0 AS DOUBLE)", DOUBLE), TEXT).sql
    return fill(
        f"CASE WHEN json_type($0) = 'VARCHAR' THEN json_extract_string($0, '$') "
        rf"WHEN json_type($0) = 'DOUBLE' AND regexp_matches($0, '[.eE]') THEN {number} ELSE {_compact('$0')} END",
        node,
    )


def _compact(sql: str) -> str:
    stop = refusal("writing JSON that holds very large or small numbers, or control characters,")
    return fill(f"CASE WHEN regexp_matches($0, '{_RESPELLED}') THEN {stop} ELSE CAST($0 AS VARCHAR) END", sql)


def _key(name: str) -> str:
    if '"' in name or "\\" in name or name == "*" or not name:
        raise Unsupported(f"the JSON key {show(name)}")
    return f'."{name}"'


def top_level_field(text: Value, name: str) -> Value:
    return Value(_as_text(f"nullif(json_extract({_document(text)}, {quote('$' + _key(name))}), 'null')"), TEXT)


@family.define("get_json_object", _a_document, TEXT)
def _get_json_object(text: Value, path: Value) -> Value:
    written = path.constant("a JSON path")
    if not written.startswith("$"):
        return make(TEXT, "CASE WHEN $0 IS NULL THEN CAST(NULL AS VARCHAR) END", text)
    steps = _STEP.findall(written[1:])
    wildcards = sum(index == "*" for _, _, index in steps)
    if _STEP.sub("", written[1:]) or wildcards > 1 or re.search(r"\s[.\[]|[.\[]\s|\]\[\*", written):
        raise Unsupported(f"the JSON path {show(written)}")
    spelled_path = quote(
        "$" + "".join(f"[{index}]" if index else _key(dotted or quoted) for dotted, quoted, index in steps)
    )
    document = _document(text)
    if not steps:
        stop = refusal("the JSON path $ on text that is no object or array")
        document = fill(
            rf"CASE WHEN regexp_matches($0, '^\s*[-0-9tfn\x22\x27]') THEN {stop} ELSE $1 END", text, document
        )
    found = f"json_extract({document}, {spelled_path})"
    named_last = bool(steps) and not steps[-1][2]  # a null under a key is no match, but in an array it is
    if not wildcards:
        return Value(_as_text(f"nullif({found}, 'null')" if named_last else found), TEXT)
    matches = fill("list_filter($0, lambda e: e <> 'null')", found) if named_last else found
    listed = "CASE WHEN len($0) = 1 THEN CAST($0[1] AS VARCHAR) WHEN len($0) > 1 THEN '[' || array_to_string($0, ',') || ']' END"
    return Value(_compact(fill(listed, matches)), TEXT)


@family.define("json_array_length", _a_document)
def _json_array_length(text: Value) -> Value:
    return make(
        INT, "CASE WHEN json_type($0) = 'ARRAY' THEN CAST(json_array_length($0) AS INTEGER) END", _document(text)
    )


@family.define("json_object_keys", _a_document)
def _json_object_keys(text: Value) -> Value:
    return make(list_of(TEXT), "CASE WHEN json_type($0) = 'OBJECT' THEN json_keys($0) END", _document(text))


@family.define("from_json", _a_document, TEXT)
def _from_json(text: Value, schema: Value) -> Value:
    of = read_schema(schema.constant("a schema"))
    read = _read("$1", of, depth=0)
    if of.kind == "struct":  # what is no object gives a struct of nulls
        nulls = struct_of([(name, Value(f"CAST(NULL AS {spelled(inner)})", inner)) for name, inner in of.fields])
        read = f"coalesce({read}, {nulls.sql})"
    stop = refusal("from_json() of a document with NaN or Infinity")
    template = (
        rf"CASE WHEN $1 IS NULL AND regexp_matches($0, '{_OUTSIDE}(?:NaN|INF|Infinity)') AND regexp_matches($0, '^\s*[[{{]') "
        rf"THEN {stop} WHEN regexp_matches($0, '[^ \t\r\n]') THEN {read} END"
    )
    return make(of, template, cast(text, TEXT), f"CAST({_document(text)} AS JSON)")


def _read(node: str, of: DataType, depth: int) -> str:
    """A JSON value as that type. One of the wrong type is null in a field of the outer struct, and refused deeper."""
    target = spelled(of)
    whole = "json_type($0) IN ('BIGINT', 'UBIGINT')"
    wrong = "NULL" if depth <= 1 else refusal("from_json() of a nested value that does not fit the schema")
    match of.kind:
        case "text":
            stop = refusal("from_json() of a fraction, an array or an object as a string")
            cases = f"WHEN json_type($0) IN ('DOUBLE', 'ARRAY', 'OBJECT') THEN {stop} WHEN TRUE THEN json_extract_string($0, '$')"
        case "boolean":
            cases = "WHEN json_type($0) = 'BOOLEAN' THEN CAST($0 AS BOOLEAN)"
        case "integer" if of.bits >= 32:
            cases = f"WHEN {whole} AND TRY_CAST($0 AS {target}) IS NOT NULL THEN TRY_CAST($0 AS {target})"
        case "float" | "decimal":
            special = "[0-9]" if of.kind == "decimal" else "NaN|INF|Infinity"
            cases = (
                f"WHEN {whole} OR json_type($0) = 'DOUBLE' THEN TRY_CAST(CAST($0 AS VARCHAR) AS {target}) "
                f"WHEN json_type($0) = 'VARCHAR' AND regexp_matches($0, '{special}') "
                f"THEN {refusal('from_json() of a quoted number')}"
            )
        case "list":
            each = _read("e", element_of(of), depth + 2)
            cases = f"WHEN json_type($0) = 'ARRAY' THEN list_transform(json_extract($0, '$[*]'), lambda e: {each})"
            if depth == 0 and element_of(of).kind == "struct":
                cases += f" WHEN json_type($0) = 'OBJECT' THEN [{_read('$0', element_of(of), 2)}]"
        case "map" if key_of(of) == TEXT:
            each = _read("e", element_of(of), depth + 2)
            cases = f"WHEN json_type($0) = 'OBJECT' THEN map(json_keys($0), list_transform(json_extract($0, '$.*'), lambda e: {each}))"
        case "struct":
            fields = [
                (name, Value(_read(f"json_extract($0, {quote('$' + _key(name))})", inner, depth + 1), inner))
                for name, inner in of.fields
            ]
            cases = (
                f"WHEN len(json_keys($0)) > list_unique(json_keys($0)) THEN {refusal('from_json() of a repeated key')} "
                f"WHEN json_type($0) = 'OBJECT' THEN {struct_of(fields).sql}"
            )
        case _:
            raise Unsupported(f"from_json() to {named(of)}")
    return fill(
        f"CAST(CASE WHEN $0 IS NULL OR json_type($0) = 'NULL' THEN NULL {cases} ELSE {wrong} END AS {target})", node
    )


@family.define("to_json", of_kind("struct", "list", "map"))
def _to_json(value: Value) -> Value:
    return Value(_write(value), TEXT)


def _write(value: Value) -> str:
    """JSON text, or null for a null."""
    of = value.type

    def joined(opening: str, items: str, closing: str) -> str:
        return f"CASE WHEN $0 IS NOT NULL THEN '{opening}' || coalesce({items}, '') || '{closing}' END"

    def element(sql: str) -> str:
        return f"coalesce({_write(Value(sql, element_of(of)))}, 'null')"

    match of.kind:
        case "text":
            template = "CASE WHEN $0 IS NOT NULL THEN " + _compact("CAST(to_json($0) AS VARCHAR)") + " END"
        case "integer" | "boolean" | "decimal" | "null":
            template = cast(Value("$0", of), TEXT).sql
        case "float" | "date":
            quoted = "TRUE" if of.kind == "date" else "NOT isfinite($0)"
            text = cast(Value("$0", of), TEXT).sql
            template = f"""CASE WHEN {quoted} THEN '"' || {text} || '"' ELSE {text} END"""
        case "timestamp":
            template = """strftime($0, '"%Y-%m-%dT%H:%M:%S.%gZ"')"""
        case "list":
            template = joined("[", f"array_to_string(list_transform($0, lambda e: {element('e')}), ',')", "]")
        case "map" if key_of(of) == TEXT:
            entry = (
                _write(Value("struct_extract(e, 'key')", TEXT)) + " || ':' || " + element("struct_extract(e, 'value')")
            )
            template = joined("{", f"array_to_string(list_transform(map_entries($0), lambda e: {entry}), ',')", "}")
        case "struct":
            pairs = [f"{quote(_key(name)[1:] + ':')} || {_write(inner)}" for name, inner in fields_of(Value("$0", of))]
            template = joined("{", f"concat_ws(',', {', '.join(pairs)})", "}")
        case _:
            raise Unsupported(f"to_json() of {named(of)}")
    return fill(template, value)
