"""The functions that kinds write SQL with. One that a single module needs is defined in that module."""

from rowcall.plan.expr import AND, COMPARE, FALSE, LITERAL, Expr, Function
from rowcall.plan.types import BIGINT, BOOLEAN, DOUBLE, TEXT, list_of, struct_of

# Functions of one row.

coalesce = Function("coalesce", None)  # the first argument that is not null
choose = Function("choose", None)  # choose(then, condition, otherwise): a null condition counts as false
same = Function("same", BOOLEAN)  # equal, or both null; never null
absolute = Function("abs", None)
floor = Function("floor", None)  # a float stays a float, however large
ln = Function("ln", DOUBLE)
power = Function("power", DOUBLE)
length = Function("length", BIGINT)  # in code points, with trailing spaces
byte_length = Function("byte_length", BIGINT)  # of text, in UTF-8
lower = Function("lower", TEXT)  # of all Unicode letters
upper = Function("upper", TEXT)
trim = Function("trim", TEXT)  # removes spaces of any width from both ends, but not tabs or line breaks
is_ascii = Function("is_ascii", BOOLEAN)  # whether every character is ASCII
concat = Function("concat", TEXT)
concat_ws = Function("concat_ws", TEXT)  # concat_ws(separator, *texts): skips nulls, and is never null
smaller = Function("smaller", None)  # the least of the arguments that are not null
among = Function("among", BOOLEAN)  # SQL's IN. value: the name of a relation with one column
replace = Function("replace", TEXT)  # replace(text, old, new): every occurrence
last = Function("last", TEXT)  # the last character, or empty text
size = Function("size", BIGINT)  # of a list, with its null elements
to_json = Function("to_json", TEXT)  # of a list, struct or map, to show to a person
epoch_micros = Function("epoch_micros", BIGINT)  # from 1970 to a date or timestamp, in UTC
chance = Function("chance", DOUBLE)  # a random number from 0 up to 1, drawn for each row

# These take rowcall's own patterns, which are constants written to mean the same in RE2 and in Java.
fits = Function("fits", BOOLEAN, costly=True)  # fits(text, pattern): whether the whole text matches
HAS_DIGIT = "(?s).*[0-9].*"
erase = Function("erase", TEXT, costly=True)  # erase(text, pattern): removes every match
substitute = Function("substitute", TEXT, costly=True)  # substitute(text, pattern, new): replaces every match
# value: a user's pattern, in Java's syntax, and whether the whole text must match or only some part of it.
_matches = Function("matches", BOOLEAN, costly=True)

copies = Function("copies", BIGINT)  # in a SELECT list: n rows for each row, where n is at least 1
_is_nan = Function("is_nan", BOOLEAN)  # may be false or null for null
_field = Function("field", None)  # of a struct. value: the field's name
_lookup = Function("lookup", None)  # lookup(map, key): null if the key is absent
_pack = Function("pack", None)  # a struct of the arguments, with the field names of the expression's type
_groupable = Function("groupable", None)  # a value that holds maps, in any form that GROUP BY accepts
_restored = Function("restored", None)  # each timestamp in the value has a zone only if its type is `zoned`


def is_nan(value: Expr) -> Expr:
    return _is_nan(value).is_true() if value.type.kind == "float" else FALSE


def is_infinite(value: Expr) -> Expr:
    return absolute(value).eq(float("inf")) if value.type.kind == "float" else FALSE


def matches(text: Expr, pattern: str, whole: bool) -> Expr:
    """Whether a user's pattern, which has Java's meaning on every engine, matches the text or a part of it."""
    return _matches(text, value=(pattern, whole))


def field(parent: Expr, key: str) -> Expr:
    """A field of a struct, or what a map holds under a key."""
    if parent.type.kind == "map":
        return _lookup(parent, key, type=parent.type.element)
    return _field(parent, type=dict(parent.type.fields)[key], value=key)


def pack(*values: Expr) -> Expr:
    """A struct of the values. Engines return it as a dict."""
    return _pack(*values, type=struct_of((f"f{i}", v.type) for i, v in enumerate(values)))


def groupable(value: Expr) -> Expr:
    """The value in a form that can be a key: not every engine can compare maps."""
    return _groupable(value) if any(inner.kind == "map" for inner in value.type.walk()) else value


def restored(value: Expr) -> Expr:
    """A value for writing to a file. Queries drop the zone of timestamps, so this puts it back where they had one."""
    return _restored(value) if any(inner.kind == "timestamp" for inner in value.type.walk()) else value


def length_limit(condition: Expr) -> tuple[Expr, int] | None:
    """If the condition requires `length(text) > n`, that text and n. Such text also has more than n bytes."""
    for part in condition.args if condition.function is AND else [condition]:
        if part.function is COMPARE and part.value == ">":
            measured, limit = part.args
            if measured.function is length and limit.function is LITERAL:
                return measured.args[0], limit.value
    return None


# Aggregates, of many rows.
FEW = 5
count_if = Function("count_if", BIGINT)  # 0 if there are no rows
add_up = Function("add_up", None)  # the sum of counts or floats
total = Function("total", None)  # the sum of data: integers and decimals keep every digit, past 64 bits too
least = Function("min", None)  # in the order of `compare`
greatest = Function("max", None)
average = Function("avg", DOUBLE)
variance = Function("var_pop", DOUBLE)
covariance = Function("covar_pop", DOUBLE)  # over the rows where neither is null
# A sorted list of up to `value` of the values, the same ones in each run. An engine may stop at FEW.
_some = Function("some", None)


def count(value: Expr) -> Expr:
    return count_if(~value.is_null())


def some(value: Expr, most: int = FEW) -> Expr:
    """A list of a few of the values."""
    return _some(value, type=list_of(value.type), value=most)
