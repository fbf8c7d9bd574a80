"""One body of tests holds every server's dialect to the embedded engine's answers. A server joins with one line."""

from typing import NamedTuple

import pyarrow as pa
import pytest

from rowcall.plan.pushdown import fallbacks
from rowcall.plan.shortcuts import Shortcut
from tests.engines.warehouses.conftest import MARKS

_ATTEMPT = Shortcut.attempt


class Member(NamedTuple):
    fixture: str  # it gives a `tests.servers.databases.Database`
    marks: tuple = ()
    lacks: frozenset = frozenset()  # what it cannot store: nan, boolean, int32, float32, zoned, unzoned, time, list
    declines: frozenset = frozenset()  # the keys of test_in_server.CHECKS that it leaves to the fallbacks
    unproven: frozenset = frozenset()  # the subjects of the proof that it gets wrong
    examples: int = 6  # how many random tables it gets


SERVERS = [
    Member("postgres", (pytest.mark.server,)),
    Member("mariadb", (pytest.mark.server,), lacks=frozenset({"nan", "boolean", "zoned", "list"})),
    Member("clickhouse", (pytest.mark.server,), lacks=frozenset({"time", "unzoned"})),
    Member("duckdb_file"),
    Member(
        "sqlite",
        lacks=frozenset({"nan", "int32", "float32", "list"}),
        declines=frozenset(
            {"dates", "zoned", "moments", "higher moments", "patterns", "like", "arithmetic", "functions"}
        ),
    ),
    Member("trino", tuple(MARKS["trino"]), examples=2),
    Member("thrift", tuple(MARKS["thrift"]), lacks=frozenset({"time"}), examples=2),
    Member("bigquery", tuple(MARKS["bigquery"]), lacks=frozenset({"float32", "int32", "list"}), examples=3),
]


class Tables:
    """Loads tables into one server."""

    def __init__(self, member, database):
        self.member, self.database = member, database

    def holds(self, column):
        type, lacks = column.type, self.member.lacks
        if pa.types.is_floating(type):
            has_nan = {"nan", "inf", "-inf"} & set(map(str, column.to_pylist()))
            return not ("nan" in lacks and has_nan) and not ("float32" in lacks and type != pa.float64())
        if pa.types.is_timestamp(type):
            return type.unit != "ns" and not ("zoned" in lacks and type.tz)
        if pa.types.is_list(type):
            return "list" not in lacks and pa.types.is_int64(type.value_type)
        if type in (pa.bool_(), pa.time64("us")):
            return ("boolean" if type == pa.bool_() else "time") not in lacks
        is_text = type == pa.string() and not any("\0" in text for text in column.drop_null().to_pylist())
        return is_text or pa.types.is_signed_integer(type) or pa.types.is_decimal128(type) or type == pa.date32()

    def load(self, table, name="t"):
        """The table's address."""
        return self.database.load(name, table)


def all_but(*fixtures):
    """The parameters of the fixture `server`, without some servers."""
    return [pytest.param(each, marks=each.marks, id=each.fixture) for each in SERVERS if each.fixture not in fixtures]


@pytest.fixture(params=all_but())
def server(request):
    return Tables(request.param, request.getfixturevalue(request.param.fixture))


@pytest.fixture
def no_value_counts(monkeypatch):
    """No column counts as short, so with `engine="database"` a check is in error unless the server does all of it."""
    monkeypatch.setattr(fallbacks, "ALWAYS_SHORT", 0)
    monkeypatch.setattr(fallbacks, "NEVER_SHORT", 0)


@pytest.fixture
def refusals_allowed(shortcuts_taken, monkeypatch):
    """For values on which a dialect makes its server give an error, so that the work falls back to a copy."""
    monkeypatch.setattr(Shortcut, "attempt", _ATTEMPT)
