"""JSON in text. Spark and DuckDB accept different kinds of invalid JSON, so each document is validated first."""

import re

from rowcall.base.wording import show
from rowcall.engines.duckdb.translator.casts import cast
from rowcall.engines.duckdb.translator.datatypes import read_schema
from rowcall.engines.duckdb.translator.functions.registry import Family, of_kind
from rowcall.engines.duckdb.translator.quoting import quote, refusal
from rowcall.engines.duckdb.translator.types import element_of, key_of, spark_type, sql_type
from rowcall.engines.duckdb.translator.values import Value, fields_of, fill, make, struct_of
from rowcall.plan.types import BIGINT, BOOLEAN, DOUBLE, INT, TEXT, TIMESTAMP, DataType, list_of
from rowcall.sparksql.errors import Unsupported

family = Family("JSON")
MAX_SCHEMA_DEPTH = 10
_a_document = of_kind("text", "null")
_STRING = r'"(?:[^"\\]|\\.)*"'
_OUTSIDE = f'(?s)^(?:[^"]|{_STRING})*'
_REPEATED = refusal("JSON in which one object has a key twice")
_NO_REPEATS = f"WHEN len(json_keys($0)) > list_unique(json_keys($0)) THEN {_REPEATED} WHEN json_type($0) = 'OBJECT'"
_STEP = re.compile(r"\.([^.\[]+)|\['([^'?]+)'\]|\[([0-9]{1,9}|\*)\]")
# Numbers and escapes that the two engines write differently.
_WRITTEN_DIFFERENTLY = rf"{_OUTSIDE}(?:\d[eE]|\d{{8}}\.|\b0\.000|\d{{19}})|\\u00"


def _ends_early() -> str:
    """Whether the first bracket of the text `$0` is closed before the text ends."""
    brackets = rf"regexp_extract_all(regexp_replace(trim($0), '(?s){_STRING}', '', 'g'), '[][{{}}]|[^][{{}}]+')"
    steps = (
        f"list_transform({brackets}, lambda e: CASE "
        f"WHEN e IN ('[', '{{') THEN 1 WHEN e IN (']', '}}') THEN -1 ELSE 0 END)"
    )
    return f"list_reduce(list_prepend(1, {steps}[2:-2]), lambda d, e: CASE WHEN d = 0 THEN 0 ELSE d + e END) = 0"


def _document(text: Value) -> str:
    """Gives the text if both engines read it, and null if Spark cannot. The query fails if only Spark can."""
    only_spark_reads = rf"""regexp_matches($0, '{_OUTSIDE}(?:''|"(?:[^"\\]|\\.)*(?:[\x00-\x1f]|\\u[dD]))')"""
    return fill(
        rf"CASE WHEN json_valid($0) THEN CASE "
        rf"WHEN NOT regexp_matches($0, '{_OUTSIDE}(?:,\s*[]}}]|(?i:nan|inf))') THEN $0 END "
        rf"WHEN regexp_matches($0, '^\s*[[{{]') THEN CASE WHEN {only_spark_reads} OR {_ends_early()} "
        f"THEN {refusal('JSON with single quotes, control characters or text after its end')} END END",
        fill(r"""CASE WHEN regexp_matches($0, '["\\]') THEN $0 ELSE replace($0, '''', '"') END""", cast(text, TEXT)),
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
    return fill(f"CASE WHEN regexp_matches($0, '{_WRITTEN_DIFFERENTLY}') THEN {stop} ELSE CAST($0 AS VARCHAR) END", sql)


def _key(name: str) -> str:
    if '"' in name or "\\" in name or name == "*" or not name:
        raise Unsupported(f"the JSON key {show(name)}")
    return f'."{name}"'


def _repeats(parent: str, name: str) -> str:
    """Whether the object at that path of the document `$0` has the key twice."""
    return f"len(list_filter(json_keys($0, {quote(parent)}), lambda e: e = {quote(name)})) > 1"


def top_level_field(text: Value, name: str) -> Value:
    found = f"nullif(json_extract($0, {quote('$' + _key(name))}), 'null')"
    return Value(
        _as_text(fill(f"CASE WHEN {_repeats('$', name)} THEN {_REPEATED} ELSE {found} END", _document(text))), TEXT
    )


@family.define("get_json_object", _a_document, of_kind("text"))
def _get_json_object(text: Value, path: Value) -> Value:
    written = path.constant("a JSON path")
    if not written.startswith("$"):
        return make(TEXT, "CASE WHEN $0 IS NULL THEN CAST(NULL AS VARCHAR) END", text)
    steps = _STEP.findall(written[1:])
    wildcards = sum(index == "*" for _, _, index in steps)
    if _STEP.sub("", written[1:]) or wildcards > 1 or re.search(r"\s[.\[]|[.\[]\s|\]\[\*", written):
        raise Unsupported(f"the JSON path {show(written)}")
    route, repeats = "$", ["FALSE"]
    for dotted, quoted, index in steps:
        if not index and "[*]" not in route:
            repeats.append(_repeats(route, dotted or quoted))
        route += f"[{index}]" if index else _key(dotted or quoted)
    document = _document(text)
    if not steps:  # Spark reads a number, a string or a word at the start, whatever follows it
        stop = refusal("the JSON path $ on text that only starts as JSON")
        starts = r"^\s*(?:-?\d|true|false|null|\x22|\x27)"
        document = fill(f"coalesce($1, CASE WHEN regexp_matches($0, '{starts}') THEN {stop} END)", text, document)
    found = f"json_extract($0, {quote(route)})"
    named_last = bool(steps) and not steps[-1][2]  # a null counts as a match in an array, but not under a key
    repeated = f"CASE WHEN {' OR '.join(repeats)} THEN {_REPEATED}"  # Spark would go on to the second key
    if not wildcards:
        found = f"nullif({found}, 'null')" if named_last else found
        return Value(_as_text(fill(f"coalesce({found}, {repeated} END)", document)), TEXT)
    found = f"list_filter({found}, lambda e: e <> 'null')" if named_last else found
    matches = fill(f"{repeated} ELSE {found} END", document)
    listed = (
        "CASE WHEN len($0) = 1 THEN CAST($0[1] AS VARCHAR) "
        "WHEN len($0) > 1 THEN '[' || array_to_string($0, ',') || ']' END"
    )
    return Value(_compact(fill(listed, matches)), TEXT)


@family.define("json_array_length", _a_document)
def _json_array_length(text: Value) -> Value:
    return make(
        INT, "CASE WHEN json_type($0) = 'ARRAY' THEN CAST(json_array_length($0) AS INTEGER) END", _document(text)
    )


@family.define("json_object_keys", _a_document)
def _json_object_keys(text: Value) -> Value:
    return make(list_of(TEXT), "CASE WHEN json_type($0) = 'OBJECT' THEN json_keys($0) END", _document(text))


@family.define("try_parse_json", _a_document)
def _try_parse_json(text: Value) -> Value:
    """Stands for a variant, of which one may only ask whether it is null. A repeated key makes it so."""
    objects = "list_prepend(CAST($1 AS JSON), json_extract($1, '$..*'))"
    repeats = f"list_bool_or(list_transform({objects}, lambda e: len(json_keys(e)) > list_unique(json_keys(e))))"
    strict = rf"CASE WHEN json_valid($0) AND NOT regexp_matches($0, '{_OUTSIDE}(?:,\s*[]}}]|(?i:nan|inf))') THEN $0 END"
    # Spark reads the first value, and ignores what follows it.
    scalar = rf"{_STRING}|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?\s|(?:true|false|null)\b"
    may_go_on = rf"regexp_matches($0, '^\s*(?:{scalar})\s*\S|\\u[dD]')"
    may_go_on += rf" OR (regexp_matches($0, '^\s*[[{{]') AND {_ends_early()})"
    stop = refusal("try_parse_json() of JSON with text after its end")
    template = (
        f"CASE WHEN $1 IS NOT NULL THEN nullif(NOT {repeats}, FALSE) "
        f"WHEN NOT json_valid($0) AND ({may_go_on}) THEN {stop} END"
    )
    return make(BOOLEAN, template, cast(text, TEXT), fill(strict, cast(text, TEXT)))


@family.define("from_json", _a_document, TEXT)
def _from_json(text: Value, schema: Value) -> Value:
    of = read_schema(schema.constant("a schema"))
    if _depth(of) > MAX_SCHEMA_DEPTH:
        raise Unsupported(f"from_json() with a schema more than {MAX_SCHEMA_DEPTH} levels deep (an array or map is 3)")
    read = _read("$1", of, is_last=True, top=True)
    if of.kind == "struct":  # anything but an object gives a struct of nulls
        nulls = struct_of([(name, Value(f"CAST(NULL AS {sql_type(inner)})", inner)) for name, inner in of.fields])
        read = f"coalesce({read}, {nulls.sql})"
    stop = refusal("from_json() of a document with NaN or Infinity")
    template = (
        rf"CASE WHEN $1 IS NULL AND regexp_matches($0, '{_OUTSIDE}(?:NaN|INF|Infinity)') "
        rf"AND regexp_matches($0, '^\s*[[{{]') "
        rf"THEN {stop} WHEN regexp_matches($0, '[^ \t\r\n]') THEN {read} END"
    )
    return make(of, template, cast(text, TEXT), f"CAST({_document(text)} AS JSON)")


def _depth(of: DataType) -> int:
    """DuckDB's work doubles with each lambda inside another, and an array or a map takes three."""
    inner = [each for _, each in of.fields] or ([of.element] if of.element else [])
    return (3 if of.element else 1) + max(map(_depth, inner)) if inner else 0


def _read(node: str, of: DataType, is_last: bool, top: bool = False) -> str:
    """A JSON value as that type, or null if it does not fit.

    After an element that does not fit its array or map, Spark's reader loses its place. That is harmless only when
    the container is the last value (`is_last`): nothing else is read after it.
    """
    target = sql_type(of)
    whole = "json_type($0) IN ('BIGINT', 'UBIGINT')"
    match of.kind:
        case "text":
            cases = f"WHEN TRUE THEN {_as_text('$0')}"
        case "boolean":
            cases = "WHEN json_type($0) = 'BOOLEAN' THEN CAST($0 AS BOOLEAN)"
        case "integer" if of.bits >= 32:
            cases = f"WHEN {whole} THEN TRY_CAST($0 AS {target})"
        case "float" | "decimal":
            special = "[0-9]" if of.kind == "decimal" else "NaN|INF|Infinity"
            stop = refusal("from_json() of a quoted number, or of a decimal with more than 15 digits,")
            long = r"json_type($0) = 'DOUBLE' AND regexp_matches($0, '[\d.]{17}')" if of.kind == "decimal" else "FALSE"
            cases = (
                f"WHEN {long} OR (json_type($0) = 'VARCHAR' AND regexp_matches($0, '{special}')) THEN {stop} "
                f"WHEN {whole} OR json_type($0) = 'DOUBLE' THEN TRY_CAST(CAST($0 AS VARCHAR) AS {target})"
            )
        case "date" | "timestamp":
            text = "json_extract_string($0, '$')"
            cases = f"WHEN json_type($0) = 'VARCHAR' THEN {fill(_temporal(of), text)}"
            if of == TIMESTAMP:  # a whole number counts seconds
                cases += f" WHEN {whole} THEN {cast(Value('TRY_CAST($0 AS BIGINT)', BIGINT), of).sql}"
        case "list":
            cases = f"WHEN json_type($0) = 'ARRAY' THEN {_read_all('$[*]', element_of(of), is_last)}"
            if top and element_of(of).kind == "struct":
                cases += f" WHEN json_type($0) = 'OBJECT' THEN [{_read('$0', element_of(of), is_last=False)}]"
        case "map" if key_of(of) == TEXT:
            cases = f"{_NO_REPEATS} THEN map(json_keys($0), {_read_all('$.*', element_of(of), is_last)})"
        case "struct":
            is_last = is_last and len(of.fields) == 1
            fields = [
                (name, Value(_read(f"json_extract($0, {quote('$' + _key(name))})", inner, is_last), inner))
                for name, inner in of.fields
            ]
            cases = f"{_NO_REPEATS} THEN {struct_of(fields).sql}"
        case _:
            raise Unsupported(f"from_json() to {spark_type(of)}")
    return fill(f"CAST(CASE WHEN $0 IS NULL OR json_type($0) = 'NULL' THEN NULL {cases} END AS {target})", node)


def _temporal(of: DataType) -> str:
    """Text is read as a cast reads it. If that fails, Spark has older rules for days since 1970 and for GMT."""
    older = r"^[+-]?\d+$|GMT" if of.kind == "date" else "GMT"
    stop = refusal("from_json() of a date that is a quoted number, or that names GMT,")
    return f"coalesce({cast(Value('$0', TEXT), of).sql}, CASE WHEN regexp_matches($0, '{older}') THEN {stop} END)"


def _read_all(path: str, of: DataType, is_last: bool) -> str:
    wrong = "NULL" if is_last else refusal("from_json() of an element that does not fit the schema")
    fitting = "list_count($1) = len(list_filter($0, lambda e: e <> 'null'))"
    items = f"list_transform($0, lambda e: {_read('e', of, is_last=False)})"
    return fill(fill(f"CASE WHEN {fitting} THEN $1 ELSE {wrong} END", "$0", items), f"json_extract($0, '{path}')")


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
            template = """strftime($0, '"%Y-%m-%dT%H:%M:%S.%gZ"')""".replace("Z", "Z" * (of == TIMESTAMP))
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
            raise Unsupported(f"to_json() of {spark_type(of)}")
    return fill(template, value)
