"""Hashes and encodings."""

from rowcall.engines.duckdb.translator.casts import cast, wrap
from rowcall.engines.duckdb.translator.coercion import implicit
from rowcall.engines.duckdb.translator.functions.registry import Family, anything, of_kind
from rowcall.engines.duckdb.translator.quoting import refusal
from rowcall.engines.duckdb.translator.values import Value, fill, make
from rowcall.plan.types import BIGINT, BINARY, BOOLEAN, INT, TEXT
from rowcall.sparksql.errors import Unsupported

family = Family("Hashes and encodings")
_MASK = 2**32 - 1

family.template("md5", [BINARY], TEXT, "md5($0)")
family.template("sha1 sha", [BINARY], TEXT, "sha1($0)")
family.template(
    "base64",
    [BINARY],
    TEXT,
    r"rtrim(regexp_replace(to_base64($0), '(.{76})', '\1' || chr(13) || chr(10), 'g'), chr(13) || chr(10))",
)
family.template(
    "unbase64",
    [TEXT],
    BINARY,
    "CASE WHEN NOT regexp_full_match($0, '(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?') "
    f"THEN {refusal('unbase64() of text that is not plain Base64')} ELSE from_base64($0) END",
)
family.template("unhex", [TEXT], BINARY, "CASE WHEN regexp_full_match($0, '[0-9a-fA-F]*') THEN unhex($0) END")


@family.define("is_valid_utf8", of_kind("text", "binary"))
def _is_valid_utf8(value: Value) -> Value:
    """DuckDB's text is always valid."""
    test = "try(decode($0)) IS NOT NULL" if value.type == BINARY else "TRUE"
    return make(BOOLEAN, f"CASE WHEN $0 IS NOT NULL THEN {test} END", value)


@family.define("sha2", BINARY, INT)
def _sha2(data: Value, bits: Value) -> Value:
    if bits.constant("a length for sha2()") not in (0, 256):
        raise Unsupported(f"sha2() with {bits.literal} bits")
    return make(TEXT, "sha256($0)", data)


@family.define("crc32", BINARY)
def _crc32(data: Value) -> Value:
    step = "lambda c, b: xor(c >> 1, (c & 1) * 3988292384)"
    each_byte = f"lambda s, h: list_reduce(range(8), {step}, xor(s, h))"
    octets = "list_transform(regexp_extract_all(hex($0), '..'), lambda h: CAST('0x' || h AS BIGINT))"
    return make(BIGINT, f"xor(list_reduce({octets}, {each_byte}, 4294967295), 4294967295)", data)


@family.define("hex", anything)
def _hex(value: Value) -> Value:
    return make(TEXT, "hex($0)", implicit(value, BIGINT if value.type.is_number else BINARY))


@family.define("encode", TEXT, TEXT)
def _encode(text: Value, charset: Value) -> Value:
    if charset.constant("a character set").lower() != "utf-8":
        raise Unsupported(f"encode() to {charset.literal}")
    return cast(text, BINARY)


@family.define("hash", of_kind("boolean", "integer", "text", "binary", "date", "timestamp", "null"), variadic=True)
def _hash(*values: Value) -> Value:
    """Spark's Murmur3: each value that is not null is hashed with the hash so far as its seed."""
    seed = "CAST(42 AS HUGEINT)"
    for value in values:
        words, size = _words(Value("$0", value.type))
        mixed = _rotated(f"((e & {_MASK}) * {0xCC9E2D51} & {_MASK})", 15)
        step = _rotated(f"xor(h, {mixed} * {0x1B873593} & {_MASK})", 13)
        merge = f"lambda h, e: ({step} * 5 + {0xE6546B64}) & {_MASK}"
        state = f"xor(list_reduce(CAST({words} AS HUGEINT[]), {merge}, $1), {size})"
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
            state = fill(f"(xor($0, $0 >> {shift}) * {factor} & {_MASK})", state)
        seed = fill(f"CASE WHEN $0 IS NULL THEN $1 ELSE {state} END", value, seed)
    return Value(wrap(seed, INT), INT)


def _rotated(word: str, by: int) -> str:
    return f"(((({word}) << {by}) | (({word}) >> {32 - by})) & {_MASK})"


def _words(value: Value) -> tuple[str, str]:
    """The 32-bit words that Spark hashes, and the size in bytes. Each byte after the last whole word is a word too."""
    if value.kind in ("text", "binary"):
        data = cast(value, BINARY).sql
        word = "CAST('0x' || w[7:8] || w[5:6] || w[3:4] || w[1:2] AS BIGINT)"
        signed = f"CASE WHEN length(w) = 2 AND w >= '80' THEN {word} - 256 ELSE {word} END"
        return (
            f"list_transform(regexp_extract_all(hex({data}), '.{{8}}|..'), lambda w: {signed})",
            f"octet_length({data})",
        )
    if value.kind == "timestamp" or value.type == BIGINT:
        number = value.sql if value.type == BIGINT else f"epoch_us({value.sql})"
        return f"[{number}, {number} >> 32]", "8"
    return f"[{value.sql} - DATE '1970-01-01']" if value.kind == "date" else f"[{cast(value, INT).sql}]", "4"
