"""Shifts between UTC and a time zone."""

import re
from zoneinfo import ZoneInfo

from rowcall.base.wording import show
from rowcall.engines.duckdb.translator.casts import cast
from rowcall.engines.duckdb.translator.functions.registry import Family
from rowcall.engines.duckdb.translator.quoting import quote
from rowcall.engines.duckdb.translator.types import LOCAL_TIMESTAMP
from rowcall.engines.duckdb.translator.values import Value, make
from rowcall.plan.types import TEXT, TIMESTAMP
from rowcall.sparksql.errors import Unsupported

family = Family("Dates and times")
_SHORT_NAMES = {
    "PST": "America/Los_Angeles", "CST": "America/Chicago", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo",
    "CET": "Europe/Brussels", "EST": "-05:00", "MST": "-07:00", "HST": "-10:00", "Z": "UTC",
}  # fmt: skip


def _zone(value: Value) -> str | int:
    """The quoted name of a region, or the minutes east of UTC."""
    written = value.constant("a time zone")
    name = _SHORT_NAMES.get(written, written)
    if name in ("UTC", "GMT"):
        return 0
    if found := re.fullmatch(
        r"(?:UTC|GMT)?([+-])(0?[0-9]|1[0-7])(?::([0-5][0-9]))?|([+-])(0[0-9]|1[0-7])([0-5][0-9])", name
    ):
        sign, hours, minutes = found.groups()[:3] if found[1] else found.groups()[3:]
        return int(sign + "1") * (int(hours) * 60 + int(minutes or 0))
    try:
        if re.fullmatch(r"[A-Z][A-Za-z]+(/[A-Z][\w+-]+)+", name):
            return quote(ZoneInfo(name).key)
    except (KeyError, OSError, ValueError):
        pass
    raise Unsupported(f"the time zone {show(written)}")


def _local(zone: str, timestamp: str) -> str:
    return f"timezone({zone}, timezone('UTC', {timestamp}))"


@family.define("from_utc_timestamp", TIMESTAMP, TEXT)
def _from_utc(timestamp: Value, name: Value) -> Value:
    zone = _zone(name)
    return make(TIMESTAMP, _local(zone, "$0") if isinstance(zone, str) else f"($0 + to_minutes({zone}))", timestamp)


@family.define("to_utc_timestamp", TIMESTAMP, TEXT)
def _to_utc(timestamp: Value, name: Value) -> Value:
    """When clocks go back, a local time occurs twice. Java takes the first, and DuckDB would take the second."""
    zone = _zone(name)
    if isinstance(zone, int):
        return make(TIMESTAMP, f"($0 - to_minutes({zone}))", timestamp)
    yesterday = "($0 - INTERVAL 1 DAY)"
    early = f"($0 - ({_local(zone, yesterday)} - {yesterday}))"
    plain = f"timezone('UTC', timezone({zone}, $0))"
    return make(TIMESTAMP, f"CASE WHEN {_local(zone, early)} = $0 THEN {early} ELSE {plain} END", timestamp)


@family.define("convert_timezone", TEXT, TEXT, LOCAL_TIMESTAMP)
def _convert_timezone(source: Value, target: Value, timestamp: Value) -> Value:
    return cast(_from_utc(_to_utc(timestamp, source), target), LOCAL_TIMESTAMP)
