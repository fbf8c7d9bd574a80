"""ClickHouse's types as rowcall's, and the SQL that reads a column as its type."""

import re
from typing import Any

from rowcall.plan import types
from rowcall.plan.types import DataType
from rowcall.sources.databases.base import MOST_DIGITS, Field, number_type

_TYPES = {
    **{f"Int{bits}": DataType("integer", bits) for bits in (8, 16, 32, 64)},
    **{f"UInt{bits}": DataType("integer", bits, signed=False) for bits in (8, 16, 32, 64)},
    "Bool": types.BOOLEAN, "BFloat16": types.FLOAT, "Float32": types.FLOAT, "Float64": types.DOUBLE,
    "Date": types.DATE, "Date32": types.DATE,
}  # fmt: skip


def quoted(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, mark * 2) + mark


def field(name: str, type_name: str) -> Field:
    native, column = _parsed(type_name), quoted(name, "`")
    if not _is_too_wide(native):
        return Field(name, _data_type(native), native=type_name)
    text = f"splitByChar('.', replaceOne(ifNull(toString({column}), ''), '-', ''))"
    digits = f"max(length({text}[1]))", f"max(length(trim(TRAILING '0' FROM {text}[2])))"
    return Field(name, types.decimal(MOST_DIGITS, 0), digits, number_type, type_name)


def is_plain(type: DataType, type_name: str) -> bool:
    """Whether the column compares and sorts as its copy does, with no conversion."""
    return type.kind != "text" and not _is_too_wide(_parsed(type_name))


def value_sql(column: str, type: DataType, type_name: str) -> str:
    """The column as a plain value of its type: an enum as its label, for example.

    A String can hold any bytes. Those that are not UTF-8 are read in hexadecimal.
    """
    native, wanted = _parsed(type_name), quoted(plain_type(type), "'")
    plain = f"CAST(toString({column}), {wanted})" if _is_too_wide(native) else f"CAST({column}, {wanted})"
    if type.kind != "text":
        return plain
    text = column if native.base_type == "String" else plain
    may_be_bytes = native.base_type in ("String", "FixedString", "AggregateFunction", "Dynamic", "Variant")
    return f"if(isValidUTF8({text}), {text}, concat('0x', hex({text})))" if may_be_bytes else text


def plain_type(type: DataType) -> str:
    """The type in which ClickHouse sends such values as Arrow with no loss."""
    if type.key and type.element:
        return f"Map({_scalar_type(type.key)}, {plain_type(type.element)})"
    if type.element:
        return f"Array({plain_type(type.element)})"
    if type.fields:
        members = (quoted(key, "`") + " " + plain_type(of) for key, of in type.fields)
        return f"Tuple({', '.join(members)})"
    return f"Nullable({_scalar_type(type)})"


def _scalar_type(type: DataType) -> str:
    return {
        "boolean": "Bool",
        "integer": f"{'' if type.signed else 'U'}Int{type.bits}",
        "float": f"Float{type.bits}",
        "decimal": f"Decimal({type.precision}, {type.scale})",
        "date": "Date32",
        "timestamp": f"DateTime64({type.precision or 6}, 'UTC')",
    }.get(type.kind, "String")


def _parsed(type_name: str) -> Any:
    from clickhouse_connect.datatypes.registry import get_from_name
    from clickhouse_connect.driver.exceptions import InternalError

    try:
        native = get_from_name(type_name)
    except InternalError:  # a type that is newer than the client
        return get_from_name("Dynamic")
    return getattr(native, "element_type") if native.base_type == "SimpleAggregateFunction" else native  # noqa: B009


def _is_too_wide(native: Any) -> bool:
    return bool(re.fullmatch(r"U?Int(128|256)", native.base_type)) or (
        native.base_type.startswith("Decimal") and native.prec > MOST_DIGITS
    )


def _data_type(native: Any) -> DataType:
    """Whatever is not known, such as a UUID, an enum or JSON, is text."""
    match native.base_type:
        case "Array":
            return types.list_of(_data_type(native.element_type))
        case "Map" if not (key := _data_type(native.key_type)).is_nested:
            return types.map_of(key, _data_type(native.value_type))
        case "Tuple" if native.element_names:
            return types.struct_of(zip(native.element_names, map(_data_type, native.element_types), strict=True))
        case "DateTime" | "DateTime64":
            return DataType("timestamp", zoned=True, precision=9 if getattr(native, "scale", 0) > 6 else 0)
        case name if name.startswith("Decimal") and not _is_too_wide(native):
            return types.decimal(native.prec, native.scale)
    return _TYPES.get(native.base_type, types.TEXT)
