"""SQL that walks a record's JSON text, and tells what type each value was written as.

A JSON value here is text in whatever form suits the engine. `root` makes one, and only these functions read it. JSON's
null is such a value too: SQL's null means that there is no value.
"""

from collections.abc import Callable

from rowcall.plan import types
from rowcall.plan.expr import Expr, Function, variable

_TEXTS = types.list_of(types.TEXT)

root = Function("json_root", types.TEXT)  # the JSON value of a record's text
_member = Function("json_member", types.TEXT)  # value: a key. Null unless this is an object that has the key
members = Function("json_members", _TEXTS)  # an object's values; null for anything else
items = Function("json_items", _TEXTS)  # an array's elements; null or empty for anything else
# OBJECT, ARRAY, VARCHAR, BOOLEAN, NULL, DOUBLE, or for a whole number BIGINT or UBIGINT.
type_of = Function("json_type", types.TEXT)
scalar = Function("json_scalar", types.TEXT)  # the text of a string, without its quotes and escapes
spelling = Function("json_spelling", types.TEXT)  # a value that is not a string, as ordinary JSON text
joined = Function("json_joined", _TEXTS)  # a list of lists as one list; null lists are skipped
_for_each = Function("json_for_each", _TEXTS)  # (list, body): the list of each element's body, in which it is `rc_j`


def for_each(values: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """A list with each of its values changed."""
    return _for_each(values, change(variable("rc_j", types.TEXT)))


def member(value: Expr, key: str) -> Expr:
    """Null where the key is left out."""
    return _member(value, value=key)
