"""A database and Spark give the findings that the embedded engine does."""

import pyarrow as pa
import pytest

from tests.dialects.conftest import SERVERS, server  # noqa: F401
from tests.monitoring.sales import changed, monitor, on, sales


def damaged():
    frame = sales(30, 100)
    day = on(frame, "2026-01-29")
    frame = changed(frame, day & (frame.country == "DE"), "amount", lambda x: x * 100)
    frame = changed(frame, day & (frame.order_id % 9 == 0), "code", lambda x: x.str.lower() + " ")
    frame = frame.assign(paid=frame.order_id % 5 > 0)
    return frame.iloc[[*range(len(frame)), *frame.index[day & (frame.country == "FR")]]].reset_index(drop=True)


def summary(result):
    return sorted((each["what"], each["message"], each["value"]) for each in result.findings)


@pytest.fixture(scope="module")
def expected():
    found = summary(monitor(damaged(), "2026-01-29"))
    assert [what for what, *_ in found] == ["repeats", "scale", "shape"]
    return found


# The warehouses take minutes over its few dozen queries, and tests/dialects holds them to the same functions.
QUICK = [each for each in SERVERS if not any(mark.name == "heavy" for mark in each.marks)]


@pytest.mark.parametrize("server", [pytest.param(m, marks=m.marks, id=m.fixture) for m in QUICK], indirect=True)
def test_a_database_does_all_the_work(server, expected):  # noqa: F811
    table = pa.Table.from_pandas(damaged().astype({"sold_at": "datetime64[us]"}))
    table = table.cast(pa.schema(f.with_type(pa.string()) if f.type == pa.large_string() else f for f in table.schema))
    engine = None if "dates" in server.member.declines else "database"  # SQLite has no dates, so its rows are copied
    result = monitor(server.load(table), "2026-01-29", {"engine": engine})
    assert result.status == "fail", result.message
    assert summary(result) == expected


@pytest.mark.spark
def test_spark_agrees(spark, tmp_path, expected):
    damaged().astype({"sold_at": "datetime64[us]"}).to_parquet(path := tmp_path / "sales.parquet")
    assert summary(monitor(path, "2026-01-29", {"session": spark})) == expected
