"""Rewrites expressions into the form in which a server is offered them, and finds the filters that it can apply."""

from collections.abc import Iterable
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from rowcall.plan import functions as fn
from rowcall.plan.dialect import Declined
from rowcall.plan.expr import AND, CAST, COMPARE, IS_NULL, IS_TRUE, LITERAL, OR, TRUE, Expr, all_true, any_true, literal
from rowcall.plan.query import numbered, parts_of, select_from
from rowcall.plan.server import IF_ASCII, UNSPELLED, Server
from rowcall.plan.subqueries import ABSENT, ELEMENT, LOOKUPS, ONCE, STORED, USER_SQL, stored
from rowcall.plan.types import OTHER

_DAY = timedelta(days=1)


def portable(server: Server, expr: Expr) -> Expr:
    """The same value, with users' SQL as the plan's own expressions, and with dates compared as they are stored."""

    def change(part: Expr) -> Expr | None:
        function = part.function
        if function is STORED:
            if part.value < 0:  # a hidden column
                return UNSPELLED(type=part.type)
            return part if server.is_exact(part.value) else stored(part.value, OTHER)
        if function is ONCE:
            return portable(server, part.args[0])
        if function is USER_SQL:
            return portable(server, server.users_sql(part))
        if function in LOOKUPS and not server.dialect.is_analytic:
            return UNSPELLED(type=part.type)
        if function is ABSENT:
            other, keys = part.value[0].server, part.value[1]
            if not other or other.connection is not server.connection:
                return UNSPELLED(type=part.type)
            args = (portable(server, arg) for arg in part.args)
            return ABSENT(*args, value=(other, tuple(portable(other, key) for key in keys)))
        if function is IS_NULL and _is_null_only_for_null(part.args[0]):
            return portable(server, part.args[0].args[0].is_null())
        if function is COMPARE and part.args[1].function is LITERAL and isinstance(part.args[1].value, datetime):
            return _compare_as_stored(portable(server, part.args[0]), part.value, part.args[1].value)
        return None

    return expr.swap(change)


def _is_null_only_for_null(value: Expr) -> bool:
    is_plain_cast = value.function is CAST and value.type.kind == value.args[0].type.kind == "timestamp"
    return value.function.name == "to_utc" or (is_plain_cast and not value.type.precision)


def _compare_as_stored(value: Expr, operator: str, bound: datetime) -> Expr:
    """Moves conversions from the column to the constant, so that the server can use an index or prune partitions."""
    inner = value.args[0] if value.args else value
    if value.function is CAST and inner.type.kind == value.type.kind == "timestamp" and not inner.type.precision:
        return _compare_as_stored(inner, operator, bound)
    if value.function is CAST and inner.type.kind == "date" and value.type.kind == "timestamp":
        if bound.time() == time():
            return COMPARE(inner, bound.date(), value=operator)
        if operator[0] in "<>" and operator != "<>":
            return inner <= bound.date() if operator[0] == "<" else inner > bound.date()
    if value.function.name == "to_utc" and (offset := _steady_offset(value.args[1].value, bound, operator)) is not None:
        return _compare_as_stored(inner, operator, bound + offset)
    return COMPARE(value, literal(bound, value.type if value.type.kind == "timestamp" else None), value=operator)


def _steady_offset(zone: str, moment: datetime, operator: str) -> timedelta | None:
    """The zone's offset from UTC, unless its clocks change so near the moment that local times are out of order."""
    if not 1970 < moment.year < 2100:
        return None

    def offset(after: timedelta) -> timedelta:
        return (moment.replace(tzinfo=UTC) + after).astimezone(ZoneInfo(zone)).utcoffset() or timedelta()

    change, tick = abs(offset(_DAY) - offset(-_DAY)), timedelta(microseconds=1)
    last = max(change - tick, timedelta()) if operator in ("<", ">=") else change
    return offset(last) if offset(-change) == offset(last) else None


def can_send(server: Server, exprs: Iterable[Expr]) -> bool:
    """Whether the dialect spells all of these `portable` expressions."""
    try:
        select_from(server.dialect, "t", numbered("v", exprs))
    except Declined:
        return False
    return True


def conjuncts(condition: Expr) -> tuple[Expr, ...]:
    return condition.args if condition.function is AND else (condition,)


def widened(server: Server, condition: Expr) -> Expr:
    """A filter that the server can apply, and that keeps at least the rows which meet a `portable` condition."""
    if can_send(server, [condition]):
        return condition
    if condition.function in (AND, OR, IS_TRUE):
        return (any_true if condition.function is OR else all_true)(widened(server, arg) for arg in condition.args)
    if condition.function is COMPARE and condition.args[0].function.name == "to_utc":
        local, bound = condition.args[0].args[0], condition.args[1].value
        if isinstance(bound, datetime) and 1 < bound.year < 9999 and condition.value not in ("=", "<>"):
            further = bound + _DAY if condition.value[0] == "<" else bound - _DAY  # no zone is a day from UTC
            return widened(server, _compare_as_stored(local, condition.value, further))
    if any(part.function in LOOKUPS for part in parts_of([condition])):
        return TRUE
    unless_ascii = any_true([*map(has_other_letters, text_columns([condition])), IF_ASCII(condition)])
    return unless_ascii if can_send(server, [unless_ascii]) else TRUE


def text_columns(exprs: Iterable[Expr]) -> list[Expr]:
    return [part for part in parts_of(exprs) if part.function is STORED and part.type.kind == "text"]


def has_other_letters(text: Expr) -> Expr:
    return ~fn.is_ascii(text)


def is_of_one_row(server: Server, exprs: Iterable[Expr]) -> bool:
    """Whether their values depend on nothing but the row's own columns, so that other rows may be left out."""
    for part in parts_of(exprs):
        if part.function in (*LOOKUPS, ELEMENT, fn.chance) or (part.function is STORED and part.value < 0):
            return False
        is_in_doubt = part.function is USER_SQL and not part.value.of_one_row  # it may read no more than the clock
        if is_in_doubt and any(inner.function is UNSPELLED for inner in parts_of([server.users_sql(part)])):
            return False
    return True
