"""The checks for a property's type, flags and options."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from difflib import get_close_matches
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from rowcall.base.errors import SourceError, SuiteError
from rowcall.base.options import refuse_unknown
from rowcall.base.values import parse_value
from rowcall.base.wording import show
from rowcall.kinds.combined import AllOf, AnyOf
from rowcall.kinds.core.check import Check
from rowcall.kinds.text import FORMATS
from rowcall.sources.text.type_inference.column_options import checked_zone
from rowcall.sources.text.type_inference.date_formats import parse_date_format
from rowcall.suite.imported_rules import Unrunnable, check_of, check_or_error, combine
from rowcall.suite.odcs.model import ITEM, Node, Section, is_null, is_set, line_at, text_of, texts_of
from rowcall.suite.odcs.patterns import java_pattern

_TYPES = {
    "string": "text", "integer": "integer", "number": "number", "boolean": "boolean", "date": "date",
    "timestamp": "timestamp", "time": "time", "object": "struct", "array": "list", "": "any",
    "map": "map", "vector": "list<number>",
}  # fmt: skip
_RANGES = {"minimum": "at_least", "maximum": "at_most", "exclusiveMinimum": "above", "exclusiveMaximum": "below"}
_LENGTHS = {"minLength": "at_least", "maxLength": "at_most", "minItems": "at_least", "maxItems": "at_most"}
_OPTIONS = (
    *_RANGES, *_LENGTHS, "pattern", "format", "multipleOf", "uniqueItems", "minProperties", "maxProperties",
    "required", "timezone", "defaultTimezone", "enum", "dimensions", "elementType", "normalized",
)  # fmt: skip
_DESCRIPTIVE_OPTIONS = ("distanceMetric", "embeddingModel", "embeddingModelVersion")
_RULE_KEYS = (
    "required", "unique", "primaryKey", "primaryKeyPosition", "logicalType", "logicalTypeOptions", "quality",
    "relationships", "properties", "items", "enum", "map",
)  # fmt: skip
_INTEGER_RANGES = {
    f"{sign}{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if sign == "i" else (0, 2**bits - 1)
    for sign in "iu"
    for bits in (8, 16, 32, 64, 128)
}
_HEX, _LABEL = "[0-9A-Fa-f]{1,4}", "[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_PATTERNS = {
    "uri": r"[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20\x7f<>]*",
    "hostname": rf"{_LABEL}(\.{_LABEL})*\.?",
    "byte": "([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?",
    "ipv6": "|".join(
        [f"({_HEX}:){{7}}{_HEX}", f"(:|({_HEX}:){{1,7}}):", f":(:{_HEX}){{1,7}}", f"::([Ff]{{4}}:)?{FORMATS['ipv4']}"]
        + [f"({_HEX}:){{{n}}}(:{_HEX}){{1,{7 - n}}}" for n in range(1, 7)]
    ),
}
_MINUTES = "([01][0-9]|2[0-3]):[0-5][0-9]"
_TIME_PATTERNS = {
    "HH:mm": _MINUTES,
    "HH:mm:ss": f"{_MINUTES}:[0-5][0-9]",
    "HH:mm:ss.SSS": f"{_MINUTES}:[0-5][0-9][.][0-9]{{3}}",
}
_SIZED_TEXT = re.compile(r"(?:n?(?:var)?char2?|character(?: varying)?|string) *\( *(\d+)(?: +(?:char|byte))? *\)")
_SIZED_DECIMAL = re.compile(r"(?:decimal|numeric|number) *\( *(\d{1,2}) *(?:, *(\d{1,2}) *)?\)")
_ELEMENT_RANGES = {"int8": _INTEGER_RANGES["i8"], "uint8": _INTEGER_RANGES["u8"]}
_FLOAT_ELEMENTS = ("bfloat16", "float16", "float32", "float64")
_UNCHECKED_FORMATS = ("password", "binary", "f64")
DATE_TYPES = ("date", "timestamp")


class Properties:
    """The checks of one object's properties. In version 3.0 of the standard, a date may have a time of day."""

    def __init__(self, root: Node, minor_version: int) -> None:
        self.root, self.minor_version, self.nodes = root, minor_version, list(root.walk())

    def source_options(self) -> dict[str, Any]:
        """The source options that the contract gives."""
        formats = {
            each.path: str(each.options["format"])
            for each in self.nodes
            if each.type in DATE_TYPES and "format" in each.options and self._reader_applies(each, "format")
        }
        zones = {each.path: self._zone(each) for each in self.nodes if each.type == "timestamp"}
        is_shared = len(set(zones.values())) == 1
        zone = zones.popitem()[1] if is_shared else {path: zone for path, zone in zones.items() if zone}
        return {key: value for key, value in {"date_format": formats, "timezone": zone}.items() if value}

    def of_object(self) -> Iterator[Check]:
        name, keys = self.root.name, self.root.keys
        if leaves := [each for each in self.nodes if not each.children()]:
            columns = {each.path: self._types(each)[0] for each in leaves}
            schema = partial(check_of, "schema", columns=columns)
            yield check_or_error(f"{name}: properties", line_at(keys, "properties"), schema)
        if key := [each for each in self.nodes if _may_be_set(each.keys, "primaryKey")]:
            yield check_or_error(f"{name}: primaryKey", line_at(key[0].keys, "primaryKey"), _primary_key, key)

    def of_keys(self) -> Iterator[Check]:
        """For a map's entries, the type of the keys. JSON's keys are all text, so each one is judged."""
        key = self.nodes[0]
        if key.type and not self._types(key)[1]:
            name, line = f"key: logicalType {key.type}", line_at(key.keys, "logicalType")
            if key.type == "string":
                yield check_or_error(name, line, partial(check_of, "schema", columns={"key": "text", "value": "any"}))
            elif key.type in _TYPES:
                yield check_or_error(name, line, partial(_rule, key, "has_type", type=_TYPES[key.type]))

    def of_property(self, node: Node) -> Iterator[Check]:
        keys, path = node.keys, node.path
        if node.type not in _TYPES or self._types(node)[1]:
            yield check_or_error(f"{path}: logicalType {node.type}", line_at(keys, "logicalType"), self._type, node)
        for flag in ("required", "unique"):
            if _may_be_set(keys, flag):
                yield check_or_error(f"{path}: {flag}", line_at(keys, flag), _flag, node, flag)
        if size := _size_check(node):
            yield size.replace(name=f"{path}: physicalType {keys['physicalType']}", line=line_at(keys, "physicalType"))
        if "enum" in keys:
            yield check_or_error(f"{path}: enum", line_at(keys, "enum"), _enum, node, keys["enum"])
        for custom in keys["customProperties"] if isinstance(keys.get("customProperties"), list) else ():
            if isinstance(custom, Mapping) and custom.get("property") == "enum" and "enum" not in keys:
                yield check_or_error(f"{path}: enum", line_at(custom, "property"), _enum, node, custom.get("value"))
        for option, value in node.options.items():
            if not self._needs_no_check(node, option):
                name = f"{path}: {option} {value if isinstance(value, str) else show(value)}"
                yield check_or_error(name, line_at(node.options, option), self._option, node, option)

    def _types(self, node: Node) -> tuple[str, str | None]:
        """The column's stored type and, if that differs from its logical type, the type its values must parse as."""
        physical, type = (text_of(node.keys, "physicalType") or "").lower(), _TYPES.get(node.type, "any")
        stored_with_time = self.minor_version >= 2 and physical.startswith(("timestamp", "datetime"))
        if type == "date" and (self.minor_version == 0 or stored_with_time):
            return "any", "timestamp"
        if entries := node.entries():
            return f"map<{self._whole_type(entries.children()[1])}>", None
        stored_as_text = "char" in physical or physical in ("text", "string")
        if stored_as_text and type in (*DATE_TYPES, "integer", "number", "boolean"):
            return "any", type
        if type == "integer" and physical.startswith(("decimal", "number", "numeric")):
            return "number", type
        return "any" if type == "struct" and physical.startswith(("map", "json", "variant")) else type, None

    def _whole_type(self, node: Node) -> str:
        """Its stored type, with the types of all that it holds."""
        if not (children := node.children()):
            return self._types(node)[0]
        if children[-1].steps[-1] is ITEM:
            return f"list<{self._whole_type(children[-1])}>"
        return f"struct<{', '.join(f'{each.physical_name}: {self._whole_type(each)}' for each in children)}>"

    def _type(self, node: Node) -> Check:
        refuse_unknown([node.type], [each for each in _TYPES if each], "logicalType")
        return _rule(node, "has_type", type=self._types(node)[1])

    def _needs_no_check(self, node: Node, option: str) -> bool:
        """True for an option that is off, that the source's reader applies, or that only modifies another option."""
        value = node.options[option]
        if option in ("exclusiveMinimum", "exclusiveMaximum") and isinstance(parse_value(value), bool):
            return True
        if option == "defaultTimezone" or (option == "format" and node.type in DATE_TYPES):
            return self._reader_applies(node, option)
        if option in ("uniqueItems", "normalized"):
            return not _may_be_set(node.options, option)
        if option in _DESCRIPTIVE_OPTIONS or (option == "elementType" and value in _FLOAT_ELEMENTS):
            return True
        return option == "format" and value in _UNCHECKED_FORMATS

    def _reader_applies(self, node: Node, option: str) -> bool:
        """Whether the source's reader can apply this `format` or `defaultTimezone`."""
        value = str(node.options.get(option))
        try:
            if option == "format":
                return bool(parse_date_format(value))
            return _is_utc(value) or (bool(checked_zone(value)) and node.type == "timestamp")
        except SourceError:
            return False

    def _option(self, node: Node, option: str) -> Check:
        refuse_unknown([option], _OPTIONS, "logicalTypeOption")
        if option == "enum":
            return _enum(node, node.options[option])
        if option == "required":
            if not (names := texts_of(node.options, option)):
                raise SuiteError('"required" needs the names of some properties')
            return combine(AllOf, [_required(child) for child in node.children_named(names)])
        if (value := text_of(node.options, option)) is None:
            raise SuiteError(f'"{option}" has no value')
        if option in _RANGES:
            exclusive = f"exclusive{option.title()}"  # in version 3.0, a flag on the bound
            bound = _RANGES[exclusive if parse_value(node.options.get(exclusive)) is True else option]
            return _rule(node, "in_range", **{bound: self._with_zone(node, value)})
        if option in _LENGTHS:
            return _rule(node, "has_length", **{_LENGTHS[option]: value})
        match option:
            case "pattern":
                return _rule(node, "matches", pattern=java_pattern(value), partial=True)
            case "format":
                return _format(node, value)
            case "uniqueItems":
                is_set(node.options, option)  # refuses a value that is not a boolean
                return _satisfies(node, "size(array_distinct({0})) = size({0})")
            case "dimensions":
                return _rule(node, "has_length", equals=value)
            case "elementType":
                if value not in _ELEMENT_RANGES:
                    raise SuiteError(f"rowcall cannot check the elementType {show(value)}")
                low, high = _ELEMENT_RANGES[value]
                return _satisfies(node, f"forall({{0}}, x -> x between {low} and {high} and x = floor(x))")
            case "normalized":  # the margin allows for elements of 16 bits
                is_set(node.options, option)  # refuses a value that is not a boolean
                return _satisfies(node, "abs(sqrt(aggregate({0}, 0d, (sum, x) -> sum + double(x) * x)) - 1) <= 0.01")
            case "timezone" if node.type == "time":
                if is_set(node.options, option):
                    raise SuiteError("rowcall cannot check the time zone of a time of day")
                return _rule(node, "in_range", at_least="00:00")  # a time with an offset does not read as one
            case "timezone":
                return _rule(node, "has_timezone", present=is_set(node.options, option))
            case "defaultTimezone":
                raise SuiteError('"defaultTimezone" is for a timestamp, and must be a name such as Europe/Oslo')
        if not isinstance(amount := parse_value(value), Decimal) or not amount.is_finite() or amount < 0:
            raise SuiteError(f'"{option}" must be a number that is not negative')
        if option == "multipleOf":
            return _satisfies(node, f"cast({{0}} as decimal(38,18)) % {amount:f} = 0")
        sign = ">=" if option == "minProperties" else "<="
        return _satisfies(node, f"size(json_object_keys(to_json({{0}}))) {sign} {amount:f}")

    def _zone(self, node: Node) -> str | None:
        """The zone of its timestamps that have no offset, unless that is UTC."""
        zone = text_of(node.options, "defaultTimezone")
        return zone if zone and not _is_utc(zone) and self._reader_applies(node, "defaultTimezone") else None

    def _with_zone(self, node: Node, bound: str) -> str:
        """Give a timestamp bound that has no offset the time zone of the data."""
        if node.type == "timestamp" and isinstance(parse_value(bound), datetime) and (zone := self._zone(node)):
            timestamp = datetime.fromisoformat(bound.strip())
            return (timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=ZoneInfo(zone))).isoformat()
        return bound


def misplaced_keys(keys: Section, label: str, known: tuple[str, ...] = _RULE_KEYS) -> Iterator[Check]:
    """An error for each key that looks like a rule, but that the standard does not allow in this position."""
    for key in keys:
        near = get_close_matches(key.lower(), {each.lower() for each in _RULE_KEYS}, 1, 0.85)
        if key not in known and (near or key in (*_OPTIONS, "validValues", "nullable")):
            meant = next((f'. Did you mean "{each}"?' for each in known if each.lower() in near), "")
            reason = f"the standard has no {show(key)} here{meant}"
            yield Check(Unrunnable(reason), name=f"{label}: {key}", line=line_at(keys, key))


def _is_utc(zone: str) -> bool:
    return zone.upper().removeprefix("ETC/") in ("UTC", "Z", "GMT")


def _may_be_set(keys: Section, flag: str) -> bool:
    """Also true for a value that is not a boolean, so that the flag gets a check that reports the mistake."""
    return str(keys.get(flag) or "false").lower() not in ("false", "no", "off")


def _flag(node: Node, flag: str) -> Check:
    is_set(node.keys, flag)  # refuses a value that is not a boolean
    return _required(node) if flag == "required" else _rule(node, "unique")


def _rule(node: Node, kind: str, **options: Any) -> Check:
    """A rule that nulls and empty arrays pass. In a contract, only `required` forbids nulls."""
    return check_of(kind, column=node.path, nulls="pass", allow_empty=node.in_list or None, **options)


def _satisfies(node: Node, template: str) -> Check:
    """A check that every non-null value meets an SQL condition, in which `{0}` stands for the value."""
    value, rows = node.sql()
    predicate = f"{value} is null or coalesce({template.replace('{0}', value)}, false)"
    if node.in_list:
        return check_of("sql", query=f"select count_if(not ({predicate})) from {rows}", equals=0)
    return check_of("satisfies", predicate=predicate)


def _required(node: Node) -> Check:
    """A nested field is required only in the rows where its parent is not null."""
    parent = node._replace(steps=node.steps[:-1])
    if not parent.steps or ITEM in node.steps[-2:]:
        return check_of("not_null", column=node.path, allow_empty=node.in_list or None)
    return _satisfies(parent, f"{node.sql()[0]} is not null")


def _enum(node: Node, listed: object) -> Check:
    """Each item is a mapping with a `value`, or is the value itself. A custom property may hold the list as JSON."""
    if isinstance(listed, str) and listed.startswith("["):
        with suppress(ValueError, RecursionError):
            loaded = json.loads(listed, parse_int=str, parse_float=str)
            listed = [json.dumps(each) if isinstance(each, bool) else each for each in loaded if each is not None]
    if not isinstance(listed, list) or not listed:
        raise SuiteError('"enum" must be a list of values')
    items = [each.get("value", each) if isinstance(each, Mapping) else each for each in listed]
    if not all(each is None or isinstance(each, str) for each in items):
        raise SuiteError('each item of "enum" needs a plain "value"')
    values = [each for each in items if each is not None and not is_null(each)]
    return _rule(node, "in_set", values=values) if values else _satisfies(node, "{0} is null")


def _size_check(node: Node) -> Check | None:
    """A check that each value fits a `physicalType` such as `varchar(10)` or `decimal(5,2)`."""
    physical = (text_of(node.keys, "physicalType") or "").strip().lower()
    if (text := _SIZED_TEXT.fullmatch(physical)) and node.type in ("string", ""):
        return None if node.options.get("maxLength") == text[1] else _rule(node, "has_length", at_most=text[1])
    if (number := _SIZED_DECIMAL.fullmatch(physical)) and node.type in ("number", "integer", ""):
        scale = int(number[2] or 0)
        limit = Decimal(10) ** (int(number[1]) - scale)
        bound = f"abs({{0}}) < {limit:f} and " * (limit < 10**38)
        return _satisfies(node, f"{bound}round({{0}}, {scale}) = {{0}}")
    return None


def _primary_key(nodes: list[Node]) -> Check:
    def position(node: Node) -> Decimal:
        is_set(node.keys, "primaryKey")  # refuses a value that is not a boolean
        number = parse_value(text_of(node.keys, "primaryKeyPosition"))
        return number if isinstance(number, Decimal) and number > 0 else Decimal("Infinity")

    return check_of("primary_key", columns=[each.path for each in sorted(nodes, key=position)])


def _format(node: Node, format: str) -> Check:
    if format in FORMATS:
        return _rule(node, "has_format", format=format)
    if format in _PATTERNS:
        return _rule(node, "matches", pattern=_PATTERNS[format])
    if format in _TIME_PATTERNS:  # a column that is stored as times, not as text, has no format to check
        no_text = check_of("has_type", column=node.path, type="text", share={"equals": 0})
        return combine(AnyOf, [_rule(node, "matches", pattern=_TIME_PATTERNS[format]), no_text])
    if format in ("date", "date-time"):
        return _rule(node, "has_type", type="date" if format == "date" else "timestamp")
    if ends := ("-3.4028235e38", "3.4028235e38") if format == "f32" else _INTEGER_RANGES.get(format):
        return _rule(node, "in_range", at_least=ends[0], at_most=ends[1])
    raise SuiteError(f"rowcall cannot check the format {show(format)}")
