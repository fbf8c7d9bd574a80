"""Dates and timestamps, in a session whose zone is UTC."""

from functools import partial

from rowcall.engines.duckdb.translator.arithmetic import MICROS
from rowcall.engines.duckdb.translator.casts import cast, floor_divide
from rowcall.engines.duckdb.translator.coercion import Mismatch, implicit
from rowcall.engines.duckdb.translator.functions.intervals import interval_part
from rowcall.engines.duckdb.translator.functions.registry import Family, anything, call, of_kind
from rowcall.engines.duckdb.translator.types import LOCAL_TIMESTAMP
from rowcall.engines.duckdb.translator.values import Value, fill, literal, make
from rowcall.plan.types import BIGINT, DATE, DOUBLE, INT, TEXT, TIMESTAMP, decimal
from rowcall.sparksql.errors import Unsupported

family = Family("Dates and times")
_integer = of_kind("integer", "null")
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_DAY_PARTS = {
    "year": "year($0)", "quarter": "quarter($0)", "month": "month($0)", "day dayofmonth": "day($0)",
    "dayofyear": "dayofyear($0)", "weekofyear": "weekofyear($0)", "dayofweek": "dayofweek($0) + 1",
    "weekday": "isodow($0) - 1",
}  # fmt: skip
_FIELDS = {
    "year": "year y years yr yrs", "quarter": "quarter qtr", "month": "month mon mons months",
    "weekofyear": "week w weeks", "day": "day d days", "dayofweek": "dayofweek dow", "dayofyear": "doy",
    "hour": "hour h hours hr hrs", "minute": "minute m min mins minutes", "second": "second s sec seconds secs",
}  # fmt: skip
_TRUNCATIONS = {"yyyy": "year", "yy": "year", "mm": "month", "mon": "month", "dd": "day"}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

for _names, _part in _DAY_PARTS.items():
    family.template(_names, [DATE], INT, f"CAST({_part} AS INTEGER)")
for _name in ("hour", "minute", "second"):
    family.template(_name, [TIMESTAMP], INT, f"CAST({_name}($0) AS INTEGER)")
family.template("dayname", [DATE], TEXT, "strftime($0, '%a')")
family.template("monthname", [DATE], TEXT, "strftime($0, '%b')")
family.template("last_day", [DATE], DATE, "last_day($0)")
family.template("datediff date_diff", [DATE, DATE], INT, "CAST($0 - $1 AS INTEGER)")
family.template("add_months", [DATE, INT], DATE, "CAST($0 + to_months($1) AS DATE)")
family.template("make_date", [INT, INT, INT], DATE, "try(make_date($0, $1, $2))")
family.template("unix_date", [of_kind("date")], INT, "CAST($0 - DATE '1970-01-01' AS INTEGER)")
family.template("date_from_unix_date", [INT], DATE, "(DATE '1970-01-01' + $0)")
family.template("current_timezone", [], TEXT, "'UTC'")
for _unit, _size in (("seconds", 1_000_000), ("millis", 1000), ("micros", 1)):
    family.template(f"unix_{_unit}", [of_kind("timestamp")], BIGINT, floor_divide("epoch_us($0)", _size))
    family.template(f"timestamp_{_unit}", [_integer], TIMESTAMP, f"make_timestamp(CAST($0 AS BIGINT) * {_size})")
family.define("timestamp_seconds", of_kind("integer", "decimal", "float", "null"))(partial(cast, to=TIMESTAMP))


def _days(value: Value) -> Value:
    if value.kind == "text" and value.literal is not None and value.literal.isascii() and value.literal.isdigit():
        value = literal(int(value.literal))
    if _integer(value).type.bits > 32:
        raise Mismatch("expected int, found bigint")
    return cast(value, INT)


family.template("date_add dateadd", [DATE, _days], DATE, "($0 + $1)")
family.template("date_sub", [DATE, _days], DATE, "($0 - $1)")


@family.define("make_timestamp try_make_timestamp", INT, INT, INT, INT, INT, decimal(16, 6))
def _make_timestamp(*parts: Value) -> Value:
    clock = "to_microseconds(CAST(($3 * 3600 + $4 * 60 + $5) * 1000000 AS BIGINT))"
    valid = "$3 BETWEEN 0 AND 23 AND $4 BETWEEN 0 AND 59 AND $5 BETWEEN 0 AND 60"
    return make(TIMESTAMP, f"CASE WHEN {valid} THEN try(make_date($0, $1, $2)) + {clock} END", *parts)


family.define("make_timestamp_ntz try_make_timestamp_ntz", INT, INT, INT, INT, INT, decimal(16, 6))(
    lambda *parts: cast(_make_timestamp(*parts), LOCAL_TIMESTAMP)
)


@family.define("date_part datepart", TEXT, anything)
def _date_part(field: Value, value: Value) -> Value:
    word = field.constant("a field").lower()
    name = next((name for name, words in _FIELDS.items() if word in words.split()), None)
    if value.kind == "other":
        return interval_part(name or word, value)
    if name and name != "second":
        return call(name, value)
    if name:
        return make(decimal(8, 6), "CAST(microsecond($0) * 0.000001 AS DECIMAL(8,6))", implicit(value, TIMESTAMP))
    if part := {"yearofweek": "isoyear", "dayofweek_iso": "isodow", "dow_iso": "isodow"}.get(word):
        return make(INT, f"CAST({part}($0) AS INTEGER)", implicit(value, DATE))
    raise Unsupported(f"the date field {word}")


def _truncate(unit: Value, value: Value, units: tuple[str, ...]) -> Value:
    word = unit.constant("a unit").lower()
    word = _TRUNCATIONS.get(word, word)
    target = value.type.kind.upper()
    if word not in units:
        return make(value.type, f"CASE WHEN $0 IS NULL THEN CAST(NULL AS {target}) END", value)
    return make(value.type, f"CAST(date_trunc('{word}', $0) AS {target})", value)


family.define("trunc", DATE, TEXT)(lambda day, unit: _truncate(unit, day, (*_MONTHS, "week")))
family.define("date_trunc", TEXT, TIMESTAMP)(partial(_truncate, units=(*_MONTHS, *MICROS)))


@family.define("next_day", DATE, TEXT)
def _next_day(day: Value, weekday: Value) -> Value:
    word = weekday.constant("a day of the week").lower()
    wanted = next((str(i) for i, name in enumerate(_WEEKDAYS, 1) if word in (name, name[:2], name[:3])), "NULL")
    return make(DATE, f"($0 + CAST(({wanted} - isodow($0) + 6) % 7 + 1 AS INTEGER))", day)


@family.define("months_between", TIMESTAMP, TIMESTAMP, of_kind("boolean"), optional=1)
def _months_between(end: Value, start: Value, round_off: Value | None = None) -> Value:
    months = "((year($0) - year($1)) * 12 + month($0) - month($1))"
    seconds = "(day({0}) * 86400 + hour({0}) * 3600 + minute({0}) * 60 + second({0}))"
    exact = f"({months} + ({seconds.format('$0')} - {seconds.format('$1')}) / {31 * 86400})"
    if not round_off or round_off.constant("a choice of rounding"):
        exact = f"floor({exact} * 1e8 + 0.5) / 1e8"
    whole = "day($0) = day($1) OR (day($0) = day(last_day($0)) AND day($1) = day(last_day($1)))"
    return make(DOUBLE, f"CASE WHEN {whole} THEN {months} ELSE {exact} END", end, start)


def _any_timestamp(value: Value) -> Value:
    return value if value.type == LOCAL_TIMESTAMP else implicit(value, TIMESTAMP)


@family.define("timestampadd", TEXT, BIGINT, _any_timestamp)
def _timestampadd(unit: Value, count: Value, timestamp: Value) -> Value:
    word = unit.constant("a unit").lower().replace("dayofyear", "day")
    if word in _MONTHS:
        return make(timestamp.type, f"($1 + to_months(CAST($0 * {_MONTHS[word]} AS INTEGER)))", count, timestamp)
    if word not in MICROS:
        raise Unsupported(f"the unit {word}")
    return make(timestamp.type, f"($1 + to_microseconds($0 * {MICROS[word]}))", count, timestamp)


@family.define("timestampdiff timediff", TEXT, TIMESTAMP, TIMESTAMP)
def _timestampdiff(unit: Value, start: Value, end: Value) -> Value:
    """Whole units only. Java counts months on the dates, after leaving out a last day that is not complete."""
    word = unit.constant("a unit").lower()
    if word in MICROS:
        return make(BIGINT, f"((epoch_us($1) - epoch_us($0)) // {MICROS[word]})", start, end)
    if word not in _MONTHS:
        raise Unsupported(f"the unit {word}")
    first, last = "CAST($0 AS DATE)", "CAST($1 AS DATE)"
    adjusted = (
        f"({last} + CASE WHEN {last} > {first} AND CAST($1 AS TIME) < CAST($0 AS TIME) THEN -1 "
        f"WHEN {last} < {first} AND CAST($1 AS TIME) > CAST($0 AS TIME) THEN 1 ELSE 0 END)"
    )
    packed = "((year($0) * 12 + month($0)) * 32 + day($0))"
    return make(BIGINT, f"(({fill(packed, adjusted)} - {packed}) // 32 // {_MONTHS[word]})", start, end)
