"""Dates and timestamps that DuckDB would change: those in the Julian calendar, and INT96, which is finer than its
microseconds and reaches further than its nanoseconds."""

from collections.abc import Callable
from datetime import datetime, timedelta

from rowcall.base.errors import SourceError
from rowcall.plan import functions as fn
from rowcall.plan import nested
from rowcall.plan.durations import padded, quotient, remainder
from rowcall.plan.expr import FALSE, Expr, Function, literal
from rowcall.plan.types import BIGINT, DATE, TEXT, TIME, TIMESTAMP, DataType
from rowcall.sources.formats.parquet_footers import Footer
from rowcall.sources.text.functions import differs

NANOSECONDS = DataType("timestamp", precision=9)
# A timestamp as `int96_as = 'struct'` gives it, and one with a zone as the ORC reader copies it.
_INT96, _ZONED_INT96 = (DataType("struct", fields=((day, DATE), ("time", TIME))) for day in ("date", "utc_date"))
_NANOSECONDS_REACH = datetime(1677, 9, 22), datetime(2262, 4, 11)
_FIRST_GREGORIAN_DAY, _JULIAN_MARCH_OF_100 = -141427, -682945  # in days since 1970
_DAY = 86400 * 10**6

_epoch_ns = Function("epoch_ns", BIGINT, "epoch_ns({0})")
_days = Function("days", BIGINT, "CAST({0} - DATE '1970-01-01' AS BIGINT)")
_plus_days = Function("plus_days", DATE, "({0} + CAST({1} AS INTEGER))")
_from_micros = Function("from_micros", TIMESTAMP, "make_timestamp({0})")
_from_nanos = Function("from_nanos", NANOSECONDS, "make_timestamp_ns({0})")
_in_utc = Function("in_utc", TIMESTAMP, "CAST(timezone({1}, {0}) AS TIMESTAMP)")
_as_text = Function("spelt", TEXT, "strftime({0}, '%Y-%m-%d %H:%M:%S.%f')")


def reads_int96_in_parts(footer: Footer) -> bool:
    """Spark has no nanoseconds, so DuckDB reads its timestamps rightly unless they are Julian."""
    return footer.has_int96 and (footer.julian_int96 or not footer.by_spark)


def has_int96(type: DataType, footer: Footer) -> bool:
    return reads_int96_in_parts(footer) and any(inner in (_INT96, _ZONED_INT96) for inner in type.walk())


def converted(column: Expr, footer: Footer, to: DataType | None) -> Expr:
    """The column in the Gregorian calendar.

    With `to`, its timestamps become TIMESTAMP, NANOSECONDS or TEXT. With TEXT, so do its times of day.
    """

    def change(value: Expr, _: nested.Path) -> Expr | None:
        if value.type == DATE:
            return _plus_days(value, _julian_shift(_days(value))) if footer.julian else None
        if value.type == TIME and to == TEXT:
            return value.cast(TEXT)
        parts = _parts(value, footer)
        if parts is None or not (to or value.type.is_nested or (footer.julian and value.type.zoned)):
            return None
        timestamp, nanoseconds = parts
        if to == TEXT:
            return fn.concat(_as_text(timestamp), padded(nanoseconds, 3))
        exact = _from_nanos(fn.epoch_micros(timestamp) * 1000 + nanoseconds) if to == NANOSECONDS else timestamp
        return exact.cast(exact.type.replace(zoned=value.type.zoned or value.type == _ZONED_INT96))

    return nested.changed(column, change)


def is_finer(column: Expr, footer: Footer) -> Expr:
    """Whether a row holds a timestamp that is not a whole microsecond."""
    return _any(column, lambda value: parts[1].ne(0) if (parts := _parts(value, footer)) else None)


def is_finer_time(column: Expr, _: Footer) -> Expr:
    """Whether a row holds a time of day that is not a whole microsecond."""
    return _any(column, lambda value: remainder(_epoch_ns(value), 1000).ne(0) if value.type == TIME else None)


def is_out_of_range(column: Expr, footer: Footer) -> Expr:
    """Whether a row holds a timestamp that 64 bits of nanoseconds do not reach."""

    def test(value: Expr) -> Expr | None:
        first, last = _NANOSECONDS_REACH
        return (parts[0] < first) | (parts[0] > last) if (parts := _parts(value, footer)) else None

    return _any(column, test)


def _any(column: Expr, test: Callable[[Expr], Expr | None]) -> Expr:
    """Whether the test holds for any value that it applies to, however deep in the column that lies."""
    results = nested.changed(column, lambda value, _: None if (result := test(value)) is None else result.is_true())
    return differs(results, nested.changed(column, lambda value, _: None if test(value) is None else FALSE))


def _parts(value: Expr, footer: Footer) -> tuple[Expr, Expr] | None:
    """A timestamp to the microsecond, and its further nanoseconds. None for a value of another type."""
    if value.type in (_INT96, _ZONED_INT96) and reads_int96_in_parts(footer):
        clock = _epoch_ns(fn.field(value, "time"))
        timestamp = _from_micros(_days(fn.field(value, value.type.fields[0][0])) * _DAY + quotient(clock, 1000))
        return _from_julian(timestamp, footer.zone) if footer.julian_int96 else timestamp, remainder(clock, 1000)
    if value.type.kind != "timestamp":
        return None
    if value.type.precision:
        count = _epoch_ns(value.cast(NANOSECONDS))
        return _from_micros(quotient(count, 1000)), remainder(count, 1000)
    timestamp = _from_micros(fn.epoch_micros(value))
    return _from_julian(timestamp, footer.zone) if footer.julian and value.type.zoned else timestamp, literal(0)


def _julian_shift(days: Expr) -> Expr:
    """The days from a Julian date to the Gregorian date with the same digits. It grows by three in four centuries."""
    century = quotient(days - _JULIAN_MARCH_OF_100, 36525) + 1
    return fn.choose(quotient(century, 4) - century + 2, days < _FIRST_GREGORIAN_DAY, 0)


def _from_julian(timestamp: Expr, zone: str) -> Expr:
    """Java's old calendar has no zone history before 1900, and uses the zone's standard offset of today."""
    from zoneinfo import ZoneInfo

    try:  # Java also has zones such as `Z`, `+05:30` and `GMT+08:00`
        fixed = datetime.strptime(zone.removeprefix("GMT").removeprefix("UTC") or "Z", "%z").tzinfo
    except ValueError:
        fixed = None
    try:
        offsets = [datetime(2030, month, 1, tzinfo=fixed or ZoneInfo(zone)).utcoffset() for month in (1, 7)]
    except (LookupError, ValueError, OSError) as error:
        raise SourceError(f'Spark wrote old timestamps in the time zone "{zone}", which is not known') from error
    offset = min(offset or timedelta() for offset in offsets) // timedelta(microseconds=1)
    local = fn.epoch_micros(timestamp) + offset
    shifted = local + _julian_shift(quotient(local, _DAY)) * _DAY
    exact = _from_micros(shifted - offset) if fixed else _in_utc(_from_micros(shifted), zone)
    return fn.choose(exact, timestamp < datetime(1900, 1, 1), timestamp)
