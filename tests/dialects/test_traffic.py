"""What leaves a server: only failing rows, value counts and samples, and no copy that the user has forbidden."""

import json
from datetime import date, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from rowcall.base.period import Period
from rowcall.jobs.check import run_periods
from rowcall.jobs.check_job import CheckJob
from rowcall.jobs.options import Options
from rowcall.jobs.profile.table import open_source
from rowcall.plan.pushdown import fallbacks
from rowcall.sources.text.type_inference import guesser
from rowcall.suite.suite import Suite
from tests.dialects.answers import entries, same_as_copy
from tests.laws.tables import assert_same

ROWS = 600
ORDERS = pa.table(
    {
        "id": [n - (n == 77) for n in range(ROWS)],
        "amount": [-1 if n % 200 == 5 else n for n in range(ROWS)],
        "status": [["new", "sent", "Sent"][0 if n % 2 else 1 + (n == 100)] for n in range(ROWS)],
        "note": [f"Note {n}" for n in range(ROWS)],
        "day": [date(2026, 3, 1) + timedelta(n % 30) for n in range(ROWS)],
        "at": [datetime(2026, 3, 1) + timedelta(hours=n * 2) for n in range(ROWS)],
        "written": [str(date(2026, 3, 1) + timedelta(n % 30)) for n in range(ROWS)],
    }
)
LONG = rc.satisfies("soundex(note) = 'N300'")  # no server spells it, and each row has its own value
SHORT = rc.satisfies("reverse(status) <> 'tneS'")
_loaded = {}


@pytest.fixture
def orders(server, monkeypatch):
    monkeypatch.setattr(fallbacks, "ALWAYS_SHORT", 40)
    monkeypatch.setattr(guesser, "SAMPLE_ROWS", 5)
    if server.database not in _loaded:
        _loaded[server.database] = server.load(ORDERS, "orders")
    return _loaded[server.database]


def fetched(result):
    return result.database["rows_fetched"]


def _rounded(document):
    return json.loads(json.dumps(document), parse_float=lambda text: f"{float(text):.9g}")


def test_a_declined_check_uses_the_value_counts(orders):
    checks = [SHORT, rc.satisfies("reverse(status) <> 'wen'", where="amount > 500", by="status")]
    result = same_as_copy(orders, checks, engine="database", no_segments=True, show_values=True)
    assert [(each.failed, each.examples) for each in result.checks] == [(1, ["Sent"]), (50, ["new"])]
    assert fetched(result) < 80


def test_a_copy_has_only_the_rows_that_a_where_can_use(orders):
    result = same_as_copy(orders, LONG.replace(where="amount >= 500"))
    assert (result.status, result.checks[0].tested) == ("pass", 100)
    assert 100 <= fetched(result) < 120


def test_a_forbidden_copy_is_an_error_of_that_check_alone(orders):
    checks = [LONG, rc.not_null("id"), LONG.replace(where="amount >= 500")]
    forbidden = rc.check(orders, checks, engine="database").checks
    assert [each.status for each in forbidden] == ["error", "pass", "error"]
    assert "a copy of note" in forbidden[0].message and "--engine database" in forbidden[0].message
    limited = rc.check({"url": orders, "copy_limit": 599}, checks).checks
    assert [each.status for each in limited] == ["error", "pass", "pass"]
    assert '600 rows, and "copy_limit" is 599' in limited[0].message
    assert rc.check({"url": orders, "copy_limit": 600}, checks).status == "pass"


def test_drift_is_refused_only_for_its_own_columns(server, orders):
    drifts = [rc.drift(column, against=orders, at_most=0) for column in ("status", "note", "written")]
    limited = {"url": orders, "copy_limit": 0}
    checks = rc.check(limited, [*drifts, rc.not_null("id")]).checks
    assert [each.message for each in checks[:3]] == [rc.check(limited, each).checks[0].message for each in drifts]
    assert "a copy of note, since" in checks[1].message
    if server.member.fixture != "sqlite":  # where drift always needs a copy
        assert [each.status for each in checks] == ["pass", "error", "pass", "pass"]


def test_clean_rows_past_the_copy_limit_say_what_to_do(orders, cli):
    Path("s.yaml").write_text("checks: [not_null: id]")
    ran = cli("check", "s.yaml", "--data", orders, "--copy-limit", "5", "--clean-rows", "clean.csv")
    assert ran.status == 2 and not Path("clean.csv").exists()
    assert "--clean-rows needs a copy" in ran.err and "exact answer" not in ran.err
    assert '600 rows, and "copy_limit" is 5. Allow the copy, or leave out' in ran.err


def test_failed_rows_are_the_only_ones_fetched(server, orders, tmp_path):
    known = server.load(pa.table({"id": range(ROWS - 1)}), "known")
    checks = [rc.unique("id"), rc.in_range("amount", at_least=0), SHORT, rc.references("id", to=known)]
    options = {"no_segments": True, "show_values": True}
    result = rc.check(orders, checks, failed_rows=tmp_path / "a.parquet", engine="database", **options)
    rc.check(orders, checks, failed_rows=tmp_path / "b.parquet", engine="duckdb", **options)
    found, wanted = (sorted(pq.read_table(tmp_path / f"{name}.parquet").to_pylist(), key=repr) for name in "ab")
    assert (found, len(found)) == (wanted, 7)
    assert fetched(result) < 40


@pytest.mark.parametrize("engine", ["database", "duckdb"])
@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"date_column": "day"}, 20),
        ({"date_column": "at"}, 12),
        ({"date_column": "written"}, 20),
        ({"date_column": "at", "timezone": "Europe/Paris"}, 12),  # whose clocks change on that day
    ],
    ids=["date", "timestamp", "text", "zone"],
)
def test_the_date_filter_reaches_the_server(server, orders, engine, options, rows, tmp_path):
    checks, path = [rc.unique("id"), rc.sum("amount", above=0)], tmp_path / "t.parquet"
    result = rc.check({"url": orders, **options}, checks, date="2026-03-29", engine=engine)
    needs_copy = options["date_column"] == "at" and "dates" in server.member.declines
    if needs_copy and engine == "database":
        assert result.status == "error"
        return
    at = ORDERS["at"].cast(pa.timestamp("us", "UTC" if "unzoned" in server.member.lacks else None))
    pq.write_table(ORDERS.drop_columns("at").append_column("at", at), path)
    assert_same(entries(result), entries(rc.check({"path": path, **options}, checks, date="2026-03-29")))
    assert result.rows == rows
    if needs_copy:
        return
    is_text = options["date_column"] == "written"  # its format is inferred from all of its values
    assert fetched(result) < (30 if not is_text else 150 if engine == "database" else ROWS + 150)


def backfill(source, checks, first, last):
    """The results of a range of dates, once each is shown to equal that of a run for its date alone."""
    periods = list(Period.parse(first).through(Period.parse(last)))
    job = CheckJob(Suite("orders", Options().source(source), tuple(checks)))
    results = list(run_periods(job, periods))
    for period, result in zip(periods, results, strict=True):
        (alone,) = run_periods(job, [period])
        assert (result.status, result.rows, result.notes) == (alone.status, alone.rows, alone.notes)
        assert_same(entries(result), entries(alone))
    return results


@pytest.mark.parametrize(
    ("options", "first", "last", "rows"),
    [
        ({"date_column": "day"}, "2026-03-29", "2026-03-31", [20, 20, 0]),
        ({"date_column": "written"}, "2026-03-29", "2026-03-30", [20, 20]),
        ({"date_column": "at", "timezone": "Europe/Paris"}, "2026-03-02T01", "2026-03-02T03", None),
    ],
    ids=["date", "text", "hours"],
)
def test_a_backfill_asks_once_for_all_its_dates(server, orders, options, first, last, rows):
    checks = [rc.unique("id"), rc.not_null(options["date_column"]), rc.median("amount", above=0)]
    checks += [rc.sum("amount", above=0, by="status", where="amount > 9")]
    results = backfill({"url": orders, **options}, checks, first, last)
    assert [each.rows for each in results] == rows if rows else sum(each.rows for each in results) > 0
    if not (options["date_column"] == "at" and "dates" in server.member.declines):
        assert [each.database for each in results[1:]] == [None] * (len(results) - 1)


def test_a_backfill_gives_each_date_its_own_rows_and_clock(orders):
    checks = [
        rc.satisfies("day = current_date()"),
        rc.satisfies("datediff(current_date(), day) = 0"),
        rc.satisfies("amount <= (SELECT avg(amount) FROM dataset)"),
        rc.satisfies("count(*) OVER () = 20", native=True),
        rc.sql("SELECT count(*) FROM dataset", native=True, equals=20),
        rc.freshness("day", at_most="2d"),
        rc.references("id", to=orders),
    ]
    results = backfill({"url": orders, "date_column": "day"}, checks, "2026-03-01", "2026-03-03")
    assert [each.status for each in results[-1].checks[:2]] == ["pass", "pass"]
    assert "error" not in [each.status for each in results[-1].checks]


def test_a_backfill_puts_null_dates_in_every_date(server):
    days = [date(2026, 3, 1), date(2026, 3, 2), date(2026, 3, 2), None]
    source = {"url": server.load(pa.table({"id": [1, 2, 2, 3], "day": days}), "undated"), "date_column": "day"}
    results = backfill(source, [rc.not_null("day")], "2026-03-01", "2026-03-03")
    assert [(each.rows, each.checks[0].failed) for each in results[:2]] == [(2, 1), (3, 1)]
    results = backfill(source, [rc.unique("id")], "2026-03-01", "2026-03-02")
    assert [(each.status, len(each.notes)) for each in results] == [("pass", 1), ("fail", 1)]


def test_a_profile_needs_no_copy(server, orders):
    if "functions" in server.member.declines:
        with pytest.raises(rc.RowcallError, match="--engine database forbids"):
            rc.profile(orders, engine="database")
        return
    inside, copied = (rc.profile(orders, engine=engine).to_dict() for engine in ("database", "duckdb"))
    assert _rounded(inside["columns"]) == _rounded(copied["columns"])
    assert (inside["keys"], inside["findings"]) == (copied["keys"], copied["findings"])


def test_a_sample_has_the_same_rows_each_time(server, orders):
    def sample(url):
        with open_source(url, Options.from_keywords({"engine": "database"})) as run:
            rows = run.table.sample(0.5)
            return sorted(run.engine.fetch(f"SELECT * FROM {rows} AS t"))

    first = sample(orders)
    assert 200 < len(first) < 400
    assert first == sample(orders) or "functions" in server.member.declines
    assert 200 < len(sample(server.load(pa.table({"x": [1] * ROWS}), "equal"))) < 400


def test_native_sql(orders):
    checks = [
        rc.satisfies("amount >= 0", native=True),
        rc.compliance("amount >= 0", native=True, above=0.99),
        rc.sql("SELECT count(*) FROM dataset", native=True, where="amount < 0", equals=3),
        rc.failing_rows("SELECT id, amount FROM dataset WHERE amount < 0;", native=True),
        rc.satisfies("no_such_column > 0", native=True),
    ]
    result = rc.check(orders, checks, engine="database", no_segments=True)
    assert [each.status for each in result.checks] == ["fail", "pass", "pass", "fail", "error"]
    assert (result.checks[0].failed, result.checks[0].examples) == (3, [-1])
    assert sorted(each["id"] for each in result.checks[3].examples) == [5, 205, 405]
