"""Hashes of rows that every server and the local engine work out alike, and sums of them.

A row is written as text that no other row of the same types has. Its digest is the first 60 bits of that text's MD5.
If a value cannot be written, the digest is null.
"""

from collections.abc import Sequence
from functools import reduce

from rowcall.plan import functions as fn
from rowcall.plan.expr import Expr, Function, literal
from rowcall.plan.types import BIGINT, DOUBLE, TEXT, decimal

KINDS = ("boolean", "integer", "decimal", "float", "text", "binary", "date", "timestamp", "time")
_PRIME = 2**61 - 1  # above every digest, so that no number of copies of a row adds up to 0
_PARTS_AT_ONCE = 50  # servers limit the arguments of a function, and the depth of an expression

# A 64-bit hash of the arguments, which changes if any value does, or moves to another column. It is never null, and
# no number of copies adds up to 0. It is quicker than a digest, but each dialect has its own.
row_hash = Function("row_hash", BIGINT)
md5_number = Function("md5_number", BIGINT)  # the first 60 bits of the MD5 of a text in UTF-8
# An integer, a decimal with all the places of its type, or a date or time in ISO 8601. Should a server write a rare
# value in another way, no different value may get that text.
plain_text = Function("plain_text", TEXT)
_bytes_text = Function("bytes_text", TEXT)  # a column of bytes in hexadecimal, in lower case
modulo = Function("modulo", BIGINT)  # of an exact number of any size, with its sign. value: the divisor
_whole = Function("whole", BIGINT)  # a float that is a whole number, as an integer
_mixed = Function("mixed", BIGINT)  # two small integers as one
_filled = Function("filled", TEXT)  # value: the length that zeros at its end give the text


def digest(values: Sequence[Expr]) -> Expr:
    fields = [fn.choose("", value.is_null(), as_text(value)) for value in values]
    parts = [part for field in fields for part in (field, literal(","))]
    while len(parts) > _PARTS_AT_ONCE:
        parts = [_joined(parts[start : start + _PARTS_AT_ONCE]) for start in range(0, len(parts), _PARTS_AT_ONCE)]
    return md5_number(_joined(parts))


def _joined(parts: Sequence[Expr]) -> Expr:
    return fn.concat(*parts) if len(parts) > 1 else parts[0]


def checksum(hashes: Expr) -> Expr:
    """An aggregate that does not depend on the order of the rows."""
    return modulo(fn.total(hashes), value=_PRIME)


def spread(integers: Sequence[Expr], buckets: int) -> Expr:
    """A number that is smaller in size than `buckets`, a prime. It costs far less than a hash."""
    remainders = [modulo(each, value=buckets) for each in integers]
    return reduce(lambda before, each: modulo(_mixed(before, each), value=buckets), remainders)


def as_text(value: Expr) -> Expr:
    """Never empty. Text starts with its length, and no other kind has a comma, so values cannot run together."""
    match (of := value.type).kind:
        case "text":
            return fn.concat(plain_text(fn.byte_length(value)), ":", value)
        case "binary":
            return fn.concat("x", _bytes_text(value))
        case "boolean":
            return fn.choose("1", value, "0")
        case "float":
            return _float_text(value.cast(DOUBLE))
        case "timestamp":
            return plain_text(fn.epoch_micros(value))
        case "time":
            text = plain_text(value)
            return _filled(fn.choose(fn.concat(text, "."), fn.length(text).eq(8), text), value=15)
        case "decimal" if of.precision == of.scale < 38:
            return plain_text(value.cast(decimal(of.precision + 1, of.scale)))  # DuckDB would write `.5`
    return plain_text(value)


def _float_text(value: Expr) -> Expr:
    """Servers print floats in their own ways, so this is `MpE`, where the value is exactly M times 2 to the E - 56.

    E only has to be within 3 of the true exponent for M to keep every bit. The factor is a little below 1 / ln 2, so
    that 2 to the E is a float too. The offset keeps round numbers clear of the steps, where logarithms may disagree.
    """
    size = fn.absolute(value)
    is_usual = (size > 0.0) & (size < float("inf"))
    usual = fn.choose(value, is_usual, 1.0)  # some servers work out a branch that is not taken
    exponent = fn.floor(fn.ln(fn.absolute(usual)) * 1.44 + 0.37)
    mantissa = usual / fn.power(2.0, exponent) * 2.0**56
    written = fn.concat(plain_text(_whole(mantissa)), "p", plain_text(_whole(exponent))).only(is_usual)
    infinite = fn.choose("inf", value > 0.0, "-inf").only(fn.is_infinite(value))
    return fn.coalesce(written, literal("0").only(value.eq(0.0)), literal("nan").only(fn.is_nan(value)), infinite)
