"""The hash XXH64, and the estimate of distinct values that Spark builds on it."""

import math

from rowcall.engines.duckdb.translator.casts import cast
from rowcall.engines.duckdb.translator.coercion import Mismatch
from rowcall.engines.duckdb.translator.functions.registry import Family, Rows, of_kind
from rowcall.engines.duckdb.translator.quoting import refusal
from rowcall.engines.duckdb.translator.values import Value, fill, make
from rowcall.plan.types import BIGINT, BINARY, INT
from rowcall.sparksql.errors import Unsupported

_SEED = 42
_P1, _P2, _P3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
_P4, _P5 = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
_hashable = of_kind("boolean", "integer", "float", "decimal", "text", "binary", "date", "timestamp", "null")


# Each word of 64 bits is held in 128, so that a product cannot overflow before its high half is dropped.
def _word(number: int) -> str:
    return f"CAST('{number}' AS UHUGEINT)"


def _low(sql: str) -> str:
    return f"(({sql}) & {_word(2**64 - 1)})"


def _times(sql: str, factor: int, plus: int = 0) -> str:
    return _low(f"{sql} * {_word(factor)}" + f" + {_word(plus)}" * bool(plus))


def _rotated(sql: str, by: int) -> str:
    """The product is the word written twice."""
    return _low(f"({sql} * {_word(2**64 + 1)}) >> {_word(64 - by)}")


def _round(word: str, state: str = "") -> str:
    return _times(_rotated(_low(f"{word} * {_word(_P2)}" + f" + {state}" * bool(state)), 31), _P1)


def _absorb(state: str, word: str, size: int) -> str:
    if size == 8:
        return _times(_rotated(f"xor({state}, {_round(word)})", 27), _P1, _P4)
    if size == 4:
        return _times(_rotated(f"xor({state}, {_times(word, _P1)})", 23), _P2, _P3)
    return _times(_rotated(f"xor({state}, {_times(word, _P5)})", 11), _P1)


def _words(digits: str, pattern: str) -> str:
    """Cuts hexadecimal digits into pieces, and reads each with its lowest byte first."""
    swapped = " || ".join(f"w[{i - 1}:{i}]" for i in range(16, 0, -2))
    word = f"CAST(CAST('0x' || {swapped} AS UBIGINT) AS UHUGEINT)"
    return f"list_transform(regexp_extract_all({digits}, '{pattern}'), lambda w: {word})"


def _of_bytes(data: str, seed: str) -> str:
    """Four lanes take turns at the words of each whole 32 bytes. What is left goes in by 8, by 4 and by 1."""
    lanes = [
        f"list_reduce(list_filter($0, lambda w, i: i % 4 = {lane % 4}), lambda h, w: {_round('w', 'h')}, "
        f"{_low(f'$1 + {_word(start % 2**64)}')})"
        for lane, start in enumerate((_P1 + _P2, _P2, 0, -_P1), 1)
    ]
    merged = _low(" + ".join(_rotated(f"${i}", by) for i, by in enumerate((1, 7, 12, 18))))
    for i in range(4):
        merged = _times(f"xor({merged}, {_round(f'${i}')})", _P1, _P4)
    long = fill(fill(merged, *lanes), _words("left($0, length($0) // 64 * 64)", ".{16}"), "$1")
    start = f"CASE WHEN length($0) >= 64 THEN {long} ELSE $1 + {_word(_P5)} END"
    state = _low(f"{start} + CAST(length($0) // 2 AS UHUGEINT)")
    for size, left in ((8, 64), (4, 16), (1, 8)):
        words = _words(f"right($0, length($0) % {left})", f".{{{2 * size}}}")
        state = f"list_reduce({words}, lambda h, w: {_absorb('h', 'w', size)}, {state})"
    return fill(state, f"hex({data})", seed)


def _as_integer(value: Value) -> tuple[str, int]:
    """The whole number that Spark hashes in place of the value, and its size in bytes."""
    of, sql = value.type, value.sql
    match of.kind:
        case "timestamp":
            return f"epoch_us({sql})", 8
        case "date":
            return f"({sql} - DATE '1970-01-01')", 4
        case "decimal" if of.precision <= 18:
            return f"replace(CAST({sql} AS VARCHAR), '.', '')", 8
        case "decimal":
            raise Unsupported("hashing a decimal of more than 18 digits")
        case "float":
            name, nan = ("BIGINT", 0x7FF8 << 48) if of.bits == 64 else ("INTEGER", 0x7FC0 << 16)
            bits = f"CAST(CAST({sql} AS BIT) AS {name})"
            return f"CASE WHEN isnan({sql}) THEN {nan} WHEN {sql} = 0 THEN 0 ELSE {bits} END", of.bits // 8
    return (sql, 8) if of == BIGINT else (cast(value, INT).sql, 4)


def _hash(value: Value, seed: str) -> str:
    """The hash as a word with no sign, or null for a null."""
    if value.kind in ("text", "binary"):
        state = _of_bytes(cast(value, BINARY).sql, seed)
    else:
        number, size = _as_integer(Value("$0", value.type))
        word = f"CAST(CAST({number} AS HUGEINT) & {2 ** (8 * size) - 1} AS UHUGEINT)"
        state = fill(_absorb(_low(f"$1 + {_word(_P5 + size)}"), word, size), value, seed)
    for shift, factor in ((33, _P2), (29, _P3), (32, 1)):
        state = fill(_times(f"xor($0, $0 >> {_word(shift)})", factor), state)
    return state


@Family("Hashes and encodings").define("xxhash64", _hashable, variadic=True)
def _xxhash64(*values: Value) -> Value:
    """Each value that is not null is hashed with the hash so far as its seed."""
    seed = _word(_SEED)
    for value in values:
        seed = fill(f"CASE WHEN $0 IS NULL THEN $1 ELSE {_hash(Value('$0', value.type), '$1')} END", value, seed)
    return Value(f"CAST(xor(CAST({seed} AS HUGEINT), {2**63}) - {2**63} AS BIGINT)", BIGINT)


@Family("Aggregates").define(
    "approx_count_distinct", _hashable, of_kind("float", "decimal"), optional=1, role="aggregate"
)
def _approx_count_distinct(rows: Rows, value: Value, error: Value | None = None) -> Value:
    """HyperLogLog++. Between 2.5 and 5 values to a register, Spark corrects it from tables that are not kept here."""
    allowed = float(error.constant("a relative error")) if error else 0.05
    if not 0.0025 <= allowed <= 0.39:
        raise Mismatch("expected a relative error from 0.0025 to 0.39")
    bits = math.ceil(2 * math.log2(1.106 / allowed))
    size, rest = 2**bits, 64 - bits
    alpha = {4: 0.673, 5: 0.697, 6: 0.709}.get(bits, 0.7213 / (1 + 1.079 / size))
    # A mark is a register's number, and in its low six bits the place of the first 1 in the rest of the hash.
    place = f"{rest + 1} - length(ltrim(bin($0 & {2**rest - 1}), '0'))"
    mark = fill(f"(CAST($0 >> {rest} AS INTEGER) * 64 + {place})", f"CAST({_hash(value, _word(_SEED))} AS HUGEINT)")
    marks = rows._replace(distinct=True)("list", mark, where=f"{value.sql} IS NOT NULL")
    is_highest = "e[1] // 64 IS DISTINCT FROM e[2] // 64"
    registers = fill(f"list_filter(list_zip($0, $0[2:]), lambda e: {is_highest})", f"list_sort({marks})")
    empty = f"({size} - len($0))"
    raw = f"({alpha * size * size!r} / ({empty} + list_sum(list_transform($0, lambda e: pow(0.5, e[1] % 64)))))"
    stop = refusal(
        f"approx_count_distinct() of about {size * 5 // 2:,} to {size * 5:,} values (use count(distinct …), "
        "or a smaller error)"
    )
    estimate = (
        f"CASE WHEN coalesce(len($0), 0) = 0 THEN 0 "
        f"WHEN {empty} > 0 AND {raw} <= {2.5 * size} THEN {size} * ln({size} / {empty}) "
        f"WHEN {raw} >= {5 * size} THEN {raw} ELSE {stop} END"
    )
    return make(BIGINT, f"CAST(floor({estimate} + 0.5) AS BIGINT)", registers)
