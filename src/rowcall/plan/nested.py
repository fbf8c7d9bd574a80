"""Changes the values inside structs, lists and maps, and keeps their shape."""

from collections.abc import Callable, Sequence

from rowcall.plan import functions as fn
from rowcall.plan import types
from rowcall.plan.expr import Expr, Function, variable

Path = tuple[int, ...]  # the position of each child on the way. A list has one, and a map is a list of key and value
Change = Callable[[Expr, Path], Expr | None]

_struct = Function("struct", None)  # of the arguments, with the field names of the expression's type
_transform = Function("transform", None)  # transform(list, variable, body): the list of each element's body
_entries = Function("entries", None)  # a map as a list of structs with the fields `key` and `value`
_from_entries = Function("from_entries", None)  # the reverse


def map_entries(value: Expr) -> Expr:
    fields = ("key", value.type.key or types.NULL), ("value", value.type.element or types.NULL)
    return _entries(value, type=types.list_of(types.struct_of(fields)))


def changed(value: Expr, change: Change, path: Path = ()) -> Expr:
    """Replaces the outermost parts for which `change` returns something. With none, it returns the same object."""
    if (found := change(value, path)) is not None:
        return found
    of = value.type
    if of.key and of.element:
        entries = map_entries(value)
        if (new := changed(entries, change, path)) is entries:
            return value
        assert new.type.element
        (_, key), (_, element) = new.type.element.fields
        return _from_entries(new, type=types.map_of(key, element))
    if of.element:
        item = variable(f"rc_item{len(path)}", of.element)
        new = changed(item, change, (*path, 0))
        return value if new is item else _transform(value, item, new, type=types.list_of(new.type))
    old = [fn.field(value, key) for key, _ in of.fields]
    parts = [changed(part, change, (*path, position)) for position, part in enumerate(old)]
    if all(a is b for a, b in zip(old, parts, strict=True)):
        return value
    return with_fields(value, [(key, part) for (key, _), part in zip(of.fields, parts, strict=True)])


def with_fields(struct: Expr, fields: Sequence[tuple[str, Expr]]) -> Expr:
    """A struct of those fields, which is null where the given one is."""
    type = types.struct_of((key, part.type) for key, part in fields)
    return _struct(*(part for _, part in fields), type=type).only(~struct.is_null())
