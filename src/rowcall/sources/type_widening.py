"""The type of a column that files store in different types."""

from collections.abc import Sequence

from rowcall.plan import types
from rowcall.plan.engine import Fields
from rowcall.plan.types import DataType
from rowcall.sources.column_names import joined_names


def widest(a: DataType, b: DataType) -> DataType:
    """A type for the values of both. Where they have nothing in common, that is text."""
    if a == b or b.kind == "null":
        return a
    if a.kind == "null":
        return b
    if a.is_exact and b.is_exact:
        return _exact(a, b)
    if a.is_number and b.is_number:
        return types.DOUBLE
    if a.is_temporal and b.is_temporal:
        return DataType("timestamp", precision=max(a.precision, b.precision), zoned=a.zoned or b.zoned)
    if a.kind == b.kind == "struct":
        return types.struct_of(joined_fields([a.fields, b.fields])[0])
    if a.kind == b.kind and a.element and b.element:
        return a.replace(element=widest(a.element, b.element), key=a.key and b.key and widest(a.key, b.key))
    return types.TEXT


def joined_fields(schemas: Sequence[Fields]) -> tuple[Fields, list[list[int]]]:
    """The columns of several schemas, each in its widest type, and the position of each schema's columns."""
    names, positions = joined_names([name for name, _ in schema] for schema in schemas)
    wide = [types.NULL] * len(names)
    for schema, own in zip(schemas, positions, strict=True):
        for (_, type), at in zip(schema, own, strict=True):
            wide[at] = widest(wide[at], type)
    return list(zip(names, wide, strict=True)), positions


def may_round(own: DataType, wide: DataType) -> bool:
    """Whether some value of the first type could change on becoming the second."""
    if own.is_exact and wide.kind == "float":
        return own.kind == "decimal" or own.bits > 32
    if own.kind == wide.kind == "struct":
        fields = {name.casefold(): type for name, type in wide.fields}
        return any(may_round(type, fields.get(name.casefold(), type)) for name, type in own.fields)
    pairs = ((own.element, wide.element), (own.key, wide.key))
    return any(may_round(inner, wider) for inner, wider in pairs if inner and wider)


def _exact(a: DataType, b: DataType) -> DataType:
    if a.kind == b.kind == "integer":
        signed = a.signed or b.signed
        bits = max(each.bits * (2 if signed and not each.signed else 1) for each in (a, b))
        return DataType("integer", bits, signed) if bits <= 128 else types.TEXT
    scale = max(a.scale, b.scale)
    whole = max(each.digits - each.scale for each in (a, b))
    return types.decimal(min(whole + scale, 38), scale)
