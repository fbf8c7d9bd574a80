"""Arithmetic, rounding and bits."""

from decimal import Decimal
from functools import partial

from rowcall.engines.duckdb.translator import arithmetic
from rowcall.engines.duckdb.translator.casts import WRAPPING, as_decimal, cast, narrow
from rowcall.engines.duckdb.translator.coercion import implicit, number, unify
from rowcall.engines.duckdb.translator.functions.registry import Family, an_int, anything, of_kind
from rowcall.engines.duckdb.translator.quoting import overflow
from rowcall.engines.duckdb.translator.types import INTERVALS, sql_type
from rowcall.engines.duckdb.translator.values import NAN, Value, fill, literal, make
from rowcall.plan.types import BIGINT, DOUBLE, FLOAT, INT, TEXT, decimal
from rowcall.sparksql.errors import Unsupported

family = Family("Numbers")
_integer = of_kind("integer")

family.define("/ try_divide", anything, anything)(arithmetic.divide)
family.define("mod try_mod", anything, anything)(arithmetic.remainder)
family.define("pmod", anything, anything)(partial(arithmetic.remainder, is_positive=True))
family.define("div", anything, anything)(arithmetic.integer_divide)
family.define("negative", anything)(arithmetic.negate)
family.define("positive", anything)(arithmetic.positive)
for _name, _operator in (("try_add", "+"), ("try_subtract", "-"), ("try_multiply", "*")):
    family.define(_name, anything, anything)(partial(arithmetic.arithmetic, _operator, strict=True))

for _name in ("exp", "cbrt", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "degrees", "radians"):
    family.template(_name, [DOUBLE], DOUBLE, f"{_name}($0)")
for _name in ("asin", "acos"):
    family.template(_name, [DOUBLE], DOUBLE, f"CASE WHEN abs($0) > 1 THEN {NAN} ELSE {_name}($0) END")
for _name in ("ln", "log10", "log2"):
    family.template(_name, [DOUBLE], DOUBLE, f"CASE WHEN $0 > 0 THEN {_name}($0) END")
family.template(
    "log1p",
    [DOUBLE],
    DOUBLE,
    "CASE WHEN 1 + $0 = 1 THEN $0 WHEN $0 > 1e16 THEN ln($0) WHEN $0 > -1 THEN ln(1 + $0) * ($0 / (1 + $0 - 1)) END",
)
family.template(
    "expm1", [DOUBLE], DOUBLE, "CASE WHEN abs($0) < 1 THEN 2 * exp($0 / 2) * sinh($0 / 2) ELSE exp($0) - 1 END"
)
family.template("sqrt", [DOUBLE], DOUBLE, f"CASE WHEN $0 < 0 THEN {NAN} ELSE sqrt($0) END")
family.template(
    "pow power",
    [DOUBLE, DOUBLE],
    DOUBLE,
    f"CASE WHEN abs($0) = 1 AND NOT isfinite($1) THEN {NAN} ELSE pow($0, $1) END",
)
family.template("atan2", [DOUBLE, DOUBLE], DOUBLE, "atan2($0 + 0.0, $1 + 0.0)")
family.template("sign signum", [DOUBLE], DOUBLE, "CASE WHEN isnan($0) OR $0 = 0 THEN $0 ELSE sign($0) END")
family.template(
    "rint", [DOUBLE], DOUBLE, "CASE WHEN abs($0 - trunc($0)) = 0.5 THEN 2 * round($0 / 2) ELSE round($0) END"
)
family.template("bit_count", [_integer], INT, "CAST(bit_count(CAST($0 AS BIGINT)) AS INTEGER)")
family.template("pi", [], DOUBLE, "pi()")
family.template("e", [], DOUBLE, "exp(1)")
family.template("factorial", [INT], BIGINT, "CASE WHEN $0 BETWEEN 0 AND 20 THEN CAST(factorial($0) AS BIGINT) END")
family.template("bin", [BIGINT], TEXT, "bin($0)")
family.template(
    "width_bucket",
    [DOUBLE, DOUBLE, DOUBLE, BIGINT],
    BIGINT,
    "CASE WHEN $3 > 0 AND NOT isnan($0) AND isfinite($1) AND isfinite($2) AND $1 <> $2 THEN CASE "
    "WHEN ($1 < $2 AND $0 < $1) OR ($1 > $2 AND $0 > $1) THEN 0 WHEN ($1 < $2 AND $0 >= $2) OR ($1 > $2 AND $0 <= $2) "
    "THEN $3 + 1 ELSE CAST(trunc($3 * ($0 - $1) / ($2 - $1)) AS BIGINT) + 1 END END",
)


@family.define("log", DOUBLE, DOUBLE, optional=1)
def _log(*values: Value) -> Value:
    both = "CASE WHEN $0 > 0 AND $1 > 0 THEN ln($1) / ln($0) END"
    return make(DOUBLE, both if len(values) == 2 else "CASE WHEN $0 > 0 THEN ln($0) END", *values)


@family.define("abs", anything)
def _abs(value: Value) -> Value:
    value = value if value.type in INTERVALS else number(value)
    if value.kind == "integer":
        least = "$0" if WRAPPING.get() else overflow()
        template = f"CASE WHEN $0 < -{2 ** (value.type.bits - 1) - 1} THEN {least} ELSE abs($0) END"
        return make(value.type, template, value)
    return make(value.type, "abs($0)", value)


def _to_places(name: str, value: Value, scale: int) -> Value:
    of = {DOUBLE: decimal(30, 15), FLOAT: decimal(14, 7)}.get(value.type) or as_decimal(value.type)
    if abs(scale) > 18 or of.precision > 36:
        raise Unsupported(f"{name}() of a {of} to {scale} places")
    kept = min(of.scale, max(scale, 0))
    result = decimal(max(of.precision - of.scale + 1, 1 - scale) + kept, kept)
    unit, sign = literal(Decimal(1).scaleb(-scale)).sql, "+" if name == "ceil" else "-"
    cut = f"trunc(CAST($0 AS DECIMAL(37,{of.scale})), {scale})"
    template = (
        f"CASE WHEN 0 {sign} ($0 - {cut}) > 0 THEN {cut} {sign} {unit} ELSE {cut} END" if scale < of.scale else "$0"
    )
    return make(result, f"CAST({template} AS {sql_type(result)})", cast(value, of))


def _to_whole(name: str, value: Value, places: Value | None = None) -> Value:
    if places:
        return _to_places(name, of_kind("integer", "decimal", "float")(value), places.constant("a scale for rounding"))
    if value.kind == "decimal":
        of = value.type
        result = decimal(min(of.precision - of.scale + 1, 38), 0) if of.scale else of
        return make(result, f"CAST({name}($0) AS {sql_type(result)})", value)
    if value.type == BIGINT:
        return value
    return cast(make(DOUBLE, f"{name}($0)", implicit(value, DOUBLE)), BIGINT)


family.define("ceil ceiling", anything, an_int, optional=1)(partial(_to_whole, "ceil"))
family.define("floor", anything, an_int, optional=1)(partial(_to_whole, "floor"))


def rounded(value: Value, places: Value | None = None, to_even: bool = False) -> Value:
    scale = places.constant("a scale for rounding") if places else 0
    if abs(scale) > 18:
        raise Unsupported("rounding to more than 18 places")
    of = value.type
    if of.kind == "float":
        return cast(_round_double(cast(value, DOUBLE), scale, to_even), of)
    if of.kind == "integer":
        return value if scale >= 0 else cast(rounded(cast(value, as_decimal(of)), places, to_even), of)
    whole = of.precision - of.scale + 1
    kept = min(of.scale, max(scale, 0))
    result = decimal(min(max(whole, 1 - scale) + kept, 38), kept)
    if scale >= of.scale:
        return cast(value, result)
    template = f"round($0, {scale})"
    if to_even:
        unit = literal(Decimal(1).scaleb(-scale)).sql
        template = f"CASE WHEN abs($0) % (2 * {unit}) * 2 = {unit} THEN trunc($0, {scale}) ELSE {template} END"
    roomy = cast(value, decimal(min(max(of.precision + 1, of.scale + 2 - scale), 38), of.scale))
    return make(result, f"CAST({template} AS {sql_type(result)})", roomy)


def _round_double(value: Value, scale: int, to_even: bool) -> Value:
    """Spark rounds the double's printed digits, so 2.675 rounds up although its binary value is slightly less."""
    up, down = (f"* 1e{scale}", f"/ 1e{scale}") if scale >= 0 else (f"/ 1e{-scale}", f"* 1e{-scale}")
    floor = f"floor(abs($0) {up})"
    tie = f"({floor} + 0.5) {down}"
    carries = f"abs($0) > {tie} OR (abs($0) = {tie} AND {floor} % 2 = 1)" if to_even else f"abs($0) >= {tie}"
    long = f"coalesce(CAST(CAST(TRY_CAST(CAST($0 AS VARCHAR) AS DECIMAL(38,{scale})) AS VARCHAR) AS DOUBLE), $0)"
    if scale < 0 or to_even:
        long = f"CASE WHEN isfinite($0) THEN round_even($0, {scale}) ELSE $0 END"
    template = (
        f"CASE WHEN abs($0) {up} < 1e14 THEN sign($0) * ({floor} "
        f"+ CAST({carries} AS INTEGER)) {down} + 0.0 ELSE {long} END"
    )
    return Value(fill(template, value), DOUBLE)


family.define("round", number, INT, optional=1)(rounded)
family.define("bround", number, INT, optional=1)(partial(rounded, to_even=True))


def _bitwise(template: str, *values: Value) -> Value:
    unified = unify(values)
    return make(unified[0].type, f"CAST({template} AS {sql_type(unified[0].type)})", *unified)


for _name, _template in (("&", "$0 & $1"), ("|", "$0 | $1"), ("^", "xor($0, $1)")):
    family.define(_name, _integer, _integer)(partial(_bitwise, _template))
family.define("~", _integer)(partial(_bitwise, "~ $0"))


def _shift(left: bool, value: Value, by: Value) -> Value:
    of = BIGINT if value.type == BIGINT else INT
    shifted = narrow("(CAST($0 AS HUGEINT) * (CAST(1 AS HUGEINT) << $1))", of) if left else "($0 >> $1)"
    template = (
        f"CASE WHEN $1 BETWEEN 0 AND {of.bits - 1} THEN {shifted} WHEN ($0 & $1) IS NOT NULL THEN {overflow()} END"
    )
    return make(of, template, cast(value, of), by)


family.define("shiftleft", _integer, INT)(partial(_shift, True))
family.define("shiftright", _integer, INT)(partial(_shift, False))
