import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from tests.sources.reading import in_blocks

TABLE = pa.table({"id": [1, 2, 2], "amount": [10.0, None, 50.0], "country": ["no", "no", "se"]})


@pytest.mark.parametrize(
    "frame",
    [
        lambda: TABLE,
        lambda: TABLE.to_batches()[0],
        lambda: TABLE.to_reader(),
        lambda: ds.dataset(TABLE),
        lambda: TABLE.to_pandas(),
        lambda: TABLE.to_pandas().set_index(["country", "id"]),
        lambda: TABLE.to_pandas().astype({"country": "category", "id": "Int8"}),
        lambda: pl.from_arrow(TABLE).with_columns(pl.col("country").cast(pl.Categorical)),
        lambda: pl.from_arrow(TABLE).lazy(),
        lambda: duckdb.connect().from_arrow(TABLE),
    ],
)
def test_every_kind_of_frame(frame):
    checks = [rc.unique("id"), rc.not_null("amount"), rc.mean("amount", equals=30), rc.in_set("country", ["no"])]
    result = rc.check(frame(), [*checks, rc.column_count(equals=3), rc.row_count(equals=2, where="country = 'no'")])
    assert [check.failed or check.status for check in result.checks] == [2, 1, "pass", 1, "pass", "pass"]
    assert rc.check(frame(), rc.row_count(equals=3))


def test_nan_is_null_only_in_pandas():
    values = {"x": [1.0, float("nan")]}
    results = [rc.check(make(values), rc.in_range("x", at_least=0)) for make in (pd.DataFrame, pl.DataFrame)]
    assert [(result.status, result.checks[0].skipped) for result in results] == [("pass", 1), ("fail", 0)]


def test_a_late_odd_object_in_pandas_is_not_lost():
    frame = pd.DataFrame({0: [1] * 5000 + [4.4, "oops", 10**30]})
    assert rc.check(frame, rc.in_range(0, at_most=4)).checks[0].failed == 3


def test_a_name_that_two_columns_have_is_an_error():
    result = rc.check(pd.DataFrame([[1, None]], columns=["a", "a"]), [rc.not_null("a"), rc.unique_rows()])
    assert [check.status for check in result.checks] == ["error", "pass"]


def test_zones_and_nanoseconds():
    moments = pd.to_datetime(["2026-01-01T09:00:00.000000001", "2026-01-01T09:00:00.000000002"])
    frame = pd.DataFrame({"naive": moments, "tokyo": moments.tz_localize("Asia/Tokyo")})
    checks = [
        rc.unique("naive"),
        rc.unique("tokyo"),
        rc.in_range("tokyo", below=datetime(2026, 1, 1, 0, 1, tzinfo=UTC)),
    ]
    rc.check(frame, checks).raise_if_failed()


def test_a_result_is_false_and_raises_on_fail_and_error():
    assert rc.check(TABLE, rc.unique("id", severity="warn"))
    assert not rc.check(TABLE, rc.unique("id", severity="warn"), strict=True)
    for check, text in [(rc.unique("id"), "2 of 3 rows are not unique"), (rc.unique("idd"), 'Did you mean "id"')]:
        result = rc.check(TABLE, check)
        assert not result
        with pytest.raises(AssertionError, match=text):
            result.raise_if_failed()


def test_measure():
    result = rc.measure(TABLE, [rc.mean("amount"), rc.row_count()], by="country")
    assert result["mean(amount)"].value == {"no": 10, "se": 50}
    assert list(result.to_pandas()["kind"]) == ["mean", "row_count"]
    assert rc.measure(TABLE, rc.mean("nothing")).status == "error"


def test_mistakes_are_refused_at_once():
    for mistake, text in [
        (lambda: rc.mean("amount", at_leest=1), "at_least"),
        (lambda: rc.quantile("amount", 2), "from 0 to 1"),
        (lambda: rc.check(TABLE, [rc.mean("amount")]), "needs a bound"),
        (lambda: rc.check(TABLE, []), "nothing"),
        (lambda: rc.check(TABLE, rc.unique("id"), memmory="1GB"), '"memory"'),
        (lambda: rc.check(TABLE, rc.row_count(anomaly="auto")), "history"),
    ]:
        with pytest.raises(rc.SuiteError, match=text):
            mistake()
    with pytest.raises(AttributeError, match="not_null"):
        rc.not_nul("id")
    assert "cannot read a list" in rc.check([1, 2], rc.unique("id")).message


def test_checks_are_plain_data():
    check = rc.matches("country", re.compile("N.", re.I), mostly=0.5)
    assert pickle.loads(pickle.dumps(check)) == check
    assert rc.check(TABLE, check).checks[0].failed == 1


def test_threads_do_not_disturb_each_other():
    def total(n):
        checks = [rc.sum("n", equals=n * (n - 1) // 2), rc.sql("select count(*) from dataset", equals=n)]
        return rc.check(pa.table({"n": range(n)}), checks).status

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(total, range(1, 25))) == {"pass"}


def test_different_jobs_on_different_sources_run_at_once(tmp_path, monkeypatch):
    (scratch := tmp_path / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))

    def figures(n):
        frame = pd.DataFrame({"id": range(n), "code": ["a", "b"] * (n // 2)})
        pq.write_table(pa.table(frame), tmp_path / f"{n}.parquet")
        frame.to_csv(tmp_path / f"{n}.csv", index=False)
        data = [frame, tmp_path / f"{n}.parquet", tmp_path / f"{n}.csv"][n % 3]
        result = rc.check(data, [rc.in_set("code", values=["a"]), rc.median("id", above=0), rc.unique("id")])
        compared = rc.compare(data, frame[1:], key="id").to_dict()
        checked = result.checks[0].failed, result.checks[1].value, result.checks[2].status
        return *checked, rc.profile(data)["id"].distinct, compared["target_rows"], compared["only_in_source"]

    sizes = range(1000, 1012, 2)
    with in_blocks(2000), ThreadPoolExecutor(6) as pool:
        assert list(pool.map(figures, sizes)) == [(n // 2, (n - 1) / 2, "pass", n, n - 1, 1) for n in sizes]
    assert list(scratch.iterdir()) == []
