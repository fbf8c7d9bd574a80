"""Making intervals from numbers, and taking them apart."""

from rowcall.engines.duckdb.translator.arithmetic import MICROS
from rowcall.engines.duckdb.translator.functions.registry import Family
from rowcall.engines.duckdb.translator.types import CALENDAR, DAYS, MONTHS, SPAN, sql_type
from rowcall.engines.duckdb.translator.values import Value, literal, make
from rowcall.plan.types import INT, TINYINT, decimal
from rowcall.sparksql.errors import Unsupported

family = Family("Dates and times")
_SECONDS = decimal(18, 6)
_CLOCK = "CAST((CAST({} AS DECIMAL(28,6)) * 3600 + CAST({} AS BIGINT) * 60 + {}) * 1000000 AS BIGINT)"
# Each field's type, and its SQL from a count of months or of microseconds.
_PARTS = {
    "year": (INT, "$0 // 12"),
    "month": (TINYINT, "$0 % 12"),
    "day": (INT, f"$0 // {MICROS['day']}"),
    "hour": (TINYINT, f"$0 // {MICROS['hour']} % 24"),
    "minute": (TINYINT, f"$0 // {MICROS['minute']} % 60"),
    "second": (decimal(8, 6), f"$0 % {MICROS['minute']} * 0.000001"),
}

family.template(
    "make_interval try_make_interval",
    [*[INT] * 6, _SECONDS],
    CALENDAR,
    f"(to_months($0 * 12 + $1) + to_days($2 * 7 + $3) + to_microseconds({_CLOCK.format('$4', '$5', '$6')}))",
    *"0" * 7,
)
family.template(
    "make_dt_interval",
    [INT, INT, INT, _SECONDS],
    SPAN,
    f"(CAST($0 AS BIGINT) * {MICROS['day']} + {_CLOCK.format('$1', '$2', '$3')})",
    *"0" * 4,
)


@family.define("make_ym_interval", INT, INT, optional=2)
def _make_ym_interval(years: Value | None = None, months: Value | None = None) -> Value:
    total = make(MONTHS, "CAST($0 * 12 + $1 AS BIGINT)", years or literal(0), months or literal(0))
    return total._replace(units=("year", "month"))


def interval_part(field: str, interval: Value) -> Value:
    """Spark rejects a field that the interval's type does not have, such as the hours of INTERVAL 3 DAYS."""
    known = {CALENDAR: tuple(_PARTS), SPAN: tuple(_PARTS)[2:], DAYS: ("day",)}.get(interval.type, interval.units)
    if field not in known or field not in _PARTS:
        raise Unsupported(f"taking the field {field} of this interval")
    of, template = _PARTS[field]
    if interval.type == CALENDAR:
        template = {"hour": "hour($0) % 24", "second": "microsecond($0) * 0.000001"}.get(field, f"{field}($0)")
        if field == "day":
            template = "day($0) + hour($0) // 24"
    return make(of, f"CAST({template} AS {sql_type(of)})", interval)
