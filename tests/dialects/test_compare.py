"""`compare` by checksums gives the result of a copy, and leaves the equal rows in the server."""

import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from rowcall.comparison import checksums, cutoff, server_checksums
from tests.dialects.conftest import all_but

NAN, INF = float("nan"), float("inf")
ROWS, BUCKETS = 400, 101
MOMENT = datetime(2026, 3, 29, 2, 30)
# The values of a column all differ, though some only just.
HARD = {
    "n": pa.array([3, -3, 0, None, 50_000], pa.int32()),
    "big": pa.array([2**63 - 1, 2**53, 2**53 + 1, 2**32 + 1, 0, -1, None]),
    "price": pa.array([*map(Decimal, ("0.10", "-0.10", "0.00", "10.00", "1.00")), None], pa.decimal128(5, 2)),
    "share": pa.array([*map(Decimal, ("0.5", "-0.5", "0", "1E-9")), None], pa.decimal128(9, 9)),
    "x": pa.array([0.1, 0.10000000000000002, 0.0, 1.0, -1.0, 2.0, 1e300, 1e-300, None]),
    "single": pa.array([0.1, 0.5, 16777216.0, None], pa.float32()),
    "odd": pa.array([NAN, INF, -INF, 5e-324, 1.7976931348623157e308, 0.0, None]),
    "word": pa.array(["a", "A", "a ", "á😀", "", "1:a,", "it's \\ ,", None]),
    "day": pa.array([date(2026, 1, 2), date(2026, 2, 1), date(1969, 12, 31), None]),
    "at": pa.array([MOMENT, MOMENT + timedelta(microseconds=1), datetime(1969, 12, 31, 23, 59, 59, 5), None]),
    "zoned": pa.array([MOMENT.replace(tzinfo=UTC), datetime(2026, 3, 29, 3, 30, tzinfo=UTC), None]),
    "clock": pa.array([time(9), time(9, 0, 0, 1), time(9, 0, 0, 100_000), None]),
    "flag": pa.array([True, False, None]),
}


def hard_table(*servers):
    """Each column goes round its values. `id` is the key, and so is `code`."""
    rows = range(ROWS)
    held = {name: values for name, values in HARD.items() if all(server.holds(values) for server in servers)}
    columns = {name: values.take([row % len(values) for row in rows]) for name, values in held.items()}
    return pa.table({"id": [row - 7 for row in rows], "code": [f"c{row}" for row in rows], **columns})


def with_column(table, name, values):
    return table.set_column(table.column_names.index(name), name, values)


def with_changes(table, each=2):
    """Some values of each column become the next of their kind, each in a row of its own."""
    rows = iter(random.Random(1).sample(range(ROWS), ROWS))
    for name in table.column_names[2:]:
        changed = {next(rows) for _ in range(each)}
        table = with_column(table, name, HARD[name].take([(i + (i in changed)) % len(HARD[name]) for i in range(ROWS)]))
    return table


def with_faults(table):
    """It also lacks a row, has two more copies of one, and has a new row with no key."""
    stray = with_column(table.slice(5, 1), "id", pa.array([None], pa.int64()))
    return pa.concat_tables([with_changes(table, 1).slice(1), table.slice(9, 1), table.slice(9, 1), stray])


@pytest.fixture
def file(tmp_path):
    def write(table, name="t"):
        pq.write_table(table, tmp_path / f"{name}.parquet")
        return str(tmp_path / f"{name}.parquet")

    return write


@pytest.fixture
def fetched(monkeypatch, no_value_counts):
    """For each server in the last comparison by checksums, how many of its rows were fetched as suspects."""
    counts, fetch = [], server_checksums._fetch

    def counting(side, *arguments):
        before = side.table.engine.traffic.rows_fetched
        found = fetch(side, *arguments)
        counts.extend([side.table.engine.traffic.rows_fetched - before] if side.server else [])
        return found

    monkeypatch.setattr(server_checksums, "_fetch", counting)
    monkeypatch.setattr(server_checksums, "_bucket_count", lambda rows: BUCKETS)
    return counts


def summary(result):
    """Which few of the rows serve as examples is left to chance."""
    document = result.to_dict()
    assert result.status != "error", result.message
    return repr({key: value for key, value in document.items() if key not in ("database", "examples", "segments")})


def same_as_copy(source, target, key=(), **options):
    result = rc.compare(source, target, key, engine="database", **options)
    assert summary(result) == summary(rc.compare(source, target, key, engine="duckdb", **options))
    return result


@pytest.mark.parametrize("server", all_but("sqlite"), indirect=True)  # it has no MD5
def test_a_server_and_a_file(server, file, fetched):
    """No row of equal tables is fetched, so the server and the local engine write every value alike."""
    table = hard_table(server)
    url = server.load(table)
    assert rc.compare(url, file(table), "code", engine="database").status == "pass"
    assert fetched == [0]
    result = same_as_copy(file(with_faults(table)), url, "id")
    assert result.columns.keys() == set(table.column_names[2:])
    assert 0 < fetched[1] <= (table.num_columns + 1) * (ROWS // BUCKETS + 1)


# The warehouses have no hash of their own, so the test above covers their SQL.
@pytest.mark.parametrize("server", all_but("sqlite", "trino", "thrift", "bigquery"), indirect=True)
def test_two_tables_of_one_server(server, fetched):
    table = hard_table(server)
    result = same_as_copy(server.load(table), server.load(with_changes(table), "u"), "id")
    assert result.columns == dict.fromkeys(table.column_names[2:], 2)
    assert fetched[0] == fetched[1] <= result.changed * (ROWS // BUCKETS + 1)


@pytest.mark.server
class TestAcrossServers:
    @pytest.fixture
    def pair(self, postgres, mariadb):
        """Loads one table into each. MariaDB has integers for booleans."""

        def load(source, target):
            return postgres.load("t", source), mariadb.load("t", target)

        return load

    @pytest.fixture
    def table(self):
        return hard_table().drop_columns(["odd", "zoned"])

    @pytest.mark.parametrize("key", ["id", ("id", "n"), ("code", "day"), "x", ()])
    def test_faults_with_any_key(self, pair, table, fetched, key):
        assert same_as_copy(*pair(table, with_faults(table)), key).status == "fail"
        assert min(fetched) > 0
        assert key == "x" or max(fetched) < ROWS / 3

    def test_equal_tables_with_other_types(self, pair, table, fetched):
        types = {"id": pa.int32(), "n": pa.decimal128(12, 1), "price": pa.decimal128(20, 6), "single": pa.float64()}
        other = table
        for name, type in (types | {"day": pa.timestamp("us")}).items():
            other = with_column(other, name, table[name].cast(type))
        assert same_as_copy(*pair(table, other), "id").changed == 0
        assert fetched == [0, 0]

    @pytest.mark.parametrize(
        "options",
        [
            {"key": "id", "tolerance": {"price": 0.5, "at": "1s"}},
            {"tolerance": "200%"},
            {"key": "id", "where": "id > 100 and word <> 'a'"},
            {"key": "id", "where": "soundex(word) = 'A000' or flag is null", "ignore": "x"},
            {"key": "id", "cutoff": "big=9007199254740992"},
            {"key": ("id", "code"), "cutoff": "day=2026-01-15"},
            {"cutoff": "day=2026-01-15"},
        ],
        ids=str,
    )
    def test_options(self, pair, table, options):
        same_as_copy(*pair(table, with_faults(table)), **options)

    def test_values_that_move_to_a_neighbour(self, pair, fetched):
        source = pa.table(
            {"a": ["x,", "1:", None, "p"], "b": ["y", "", "", "q"], "c": [1, 12, None, 1], "d": [2, 3, 4, 2]}
        )
        target = pa.table(
            {"a": ["x", "", "", "q"], "b": [",y", "1:", None, "p"], "c": [1, 1, 4, 1], "d": [2, 23, None, 2]}
        )
        assert same_as_copy(*pair(source, target)).only_in_source == 4

    def test_numbers_with_the_same_digits_and_infinite_dates(self, postgres, fetched):
        rows = {
            "before": "(1, 10000, '2000-01-01'), (5, -5, '2000-01-01'), (0, 1, '2000-01-01'), (2, 2, 'infinity')",
            "after": "(10000, 1, '2000-01-01'), (-5, 5, '2000-01-01'), (1, 0, '2000-01-01'), (2, 2, '-infinity')",
        }
        for name, values in rows.items():
            columns = "id serial, a numeric(9, 2), b numeric(9, 2), day date"
            postgres.run(f"CREATE TABLE {name} ({columns})", f"INSERT INTO {name} (a, b, day) VALUES {values}")
        assert same_as_copy(*(f"{postgres.url}#{name}" for name in rows), "id").changed == 4
        assert fetched == [4, 4]

    def test_repeated_rows_do_not_cancel(self, pair, fetched):
        result = same_as_copy(
            *pair(pa.table({"k": [1] * 4, "v": list("aabb")}), pa.table({"k": [1] * 4, "v": list("aacc")})), "k"
        )
        assert result.changed == 2

    def test_collations_padding_and_bytes(self, postgres, mariadb, fetched):
        rows = "(1, 'a', 'a', {0}), (2, 'é', 'b ', NULL), (3, '{1}', 'c', ''), (4, 'd{2}', 'd', '')"
        postgres.run(
            "DROP TABLE IF EXISTS t", "CREATE TABLE t (id int, word text, code char(5), raw bytea)",
            "INSERT INTO t VALUES " + rows.format(r"'\xff00'", "c", ""),
        )  # fmt: skip
        mariadb.run(
            "DROP TABLE IF EXISTS t", "CREATE TABLE t (id int, word varchar(9) CHARSET latin1, code char(9), raw blob)",
            "INSERT INTO t VALUES " + rows.format("X'ff00'", "C", " "),
        )  # fmt: skip
        assert same_as_copy(f"{postgres.url}#t", f"{mariadb.url}#t", "id").columns == {"word": 2}
        assert fetched == [2, 2]

    def test_segments_causes_and_failed_rows(self, pair, tmp_path):
        ids = range(20_000)
        source = pa.table({"id": ids, "shop": [f"s{i % 50}" for i in ids], "word": ["Ab"] * len(ids)})
        target = with_column(source, "word", pa.array(["AB" if i % 1000 == 3 else "Ab" for i in ids]))
        source, target = (
            each.append_column("lane", pa.array([i % 1000 == 3 for i in ids]).cast(pa.int32()))
            for each in (source, target)
        )
        result = rc.compare(*pair(source, target), "id", engine="database", failed_rows=tmp_path / "rows.parquet")
        assert result.causes == {"word": ["changed letter case"]}
        assert [segment["where"] for segment in result.segments] == ["lane = 1"]
        assert sorted(pq.read_table(tmp_path / "rows.parquet")["id"].to_pylist()) == list(ids[3::1000])
        assert result.database["rows_fetched"] < 15_000


@pytest.mark.server
class TestOnPostgres:
    def test_types_that_only_the_local_engine_can_convert(self, postgres, file, fetched, tmp_path):
        """The file's values are converted to the server's type, and count as different if that changes them."""
        start = 1_772_409_599_999_999
        stored = pa.table(
            {"id": range(9), "at": pa.array([start] * 9, pa.timestamp("us")), "x": [0.1] * 9, "n": [7] * 9}
        )
        url = postgres.load("t", stored)
        other = with_column(stored, "at", pa.array([start * 1000 + (i == 2) for i in range(9)], pa.timestamp("ns")))
        other = with_column(other, "n", pa.array(["007" if i == 4 else "7" for i in range(9)]))
        assert same_as_copy(url, file(other), "id").columns == {"at": 1, "n": 1}
        pyarrow.csv.write_csv(stored, tmp_path / "t.csv")
        assert same_as_copy(str(tmp_path / "t.csv"), url, "id").changed == 0
        assert fetched == [2, 0]

    def test_a_column_with_no_checksum_needs_a_copy(self, postgres, file, monkeypatch, no_value_counts):
        monkeypatch.setattr(checksums, "LARGE", 0)
        table = pa.table({"id": [1, 2], "tags": [[1], [2]]})
        source, target = postgres.load("t", table), postgres.load("u", with_column(table, "tags", pa.array([[1], [3]])))
        assert rc.compare(source, target, "id").columns == {"tags": 1}
        assert "a checksum of tags" in rc.compare(source, target, "id", engine="database").message
        limited = rc.compare({"url": source, "copy_limit": 1}, target, "id")
        assert (limited.status, '"copy_limit" is 1' in limited.message) == ("error", True)
        assert rc.compare(source, target, "id", ignore="tags", engine="database").status == "pass"

    def test_a_refused_checksum_needs_a_copy(self, postgres, file, no_value_counts):
        postgres.run("DROP TABLE IF EXISTS t", "CREATE TABLE t AS SELECT 1 AS id, TIMESTAMP 'infinity' AS at")
        sides = {"url": f"{postgres.url}#t", "copy_limit": 5}, file(pa.table({"id": [1], "at": [MOMENT]}))
        assert rc.compare(*sides, "id").columns == {"at": 1}

    def test_many_keys_past_the_cutoff_need_a_copy(self, postgres, monkeypatch, no_value_counts):
        monkeypatch.setattr(cutoff, "_MOST_LISTED_KEYS", 2)
        source, target = (postgres.load(name, pa.table({"id": range(n)})) for name, n in (("t", 9), ("u", 6)))
        assert rc.compare(source, target, "id", cutoff="id=5").pending == 3
        assert "newer than the cutoff" in rc.compare(source, target, "id", cutoff="id=5", engine="database").message
        assert rc.compare(source, target, "id", cutoff="id=6", engine="database").only_in_source == 1

    def test_a_dry_run_shows_the_checksums(self, postgres):
        source, target = (postgres.load(name, pa.table({"id": [1]})) for name in "tu")
        text = rc.dry_run(target, [rc.same_as(source, key="id")]).text()
        assert "hashint4extended" in text
        assert "No check would copy rows" in text

    def test_copy_limit_stops_the_fetch_of_most_rows(self, postgres, file, monkeypatch):
        source = {"url": postgres.load("t", pa.table({"id": range(500), "v": [1] * 500})), "copy_limit": 100}
        target = file(pa.table({"id": range(500), "v": [2] * 500}))
        assert rc.compare(source, target, "id").changed == 500
        monkeypatch.setattr(checksums, "LARGE", 0)
        assert "500 rows would have to be fetched" in rc.compare(source, target, "id").message

    def test_many_buckets_come_in_several_queries(self, postgres, file, fetched, monkeypatch):
        monkeypatch.setattr(server_checksums, "_BUCKETS_PER_QUERY", 5)
        table = hard_table()
        assert same_as_copy(postgres.load("t", table), file(with_changes(table)), "id").changed == 2 * len(HARD)

    def test_large_tables_stay_in_their_servers_by_default(self, postgres, monkeypatch):
        monkeypatch.setattr(checksums, "LARGE", 40_000)
        rows = "SELECT i AS id, md5(i::text) AS word FROM generate_series(1, 50000) i"
        postgres.run("DROP TABLE IF EXISTS t, u", f"CREATE TABLE t AS {rows}", f"CREATE TABLE u AS {rows} WHERE i <> 7")
        source, target = f"{postgres.url}#t", f"{postgres.url}?application_name=other#u"
        result = rc.compare(source, target, "id")
        assert (result.only_in_source, result.target_rows) == (1, 49_999)
        assert result.database["rows_fetched"] < 5000
        checked = rc.check(target, [rc.same_as(source, key="id", where="id > 5")])
        assert (checked.checks[0].failed, checked.checks[0].tested) == (1, 49_995)
        assert checked.database["rows_fetched"] < 5000


def test_sqlite_is_copied(sqlite, file):
    table = pa.table({"id": [1, 2], "word": ["a", "b"]})
    assert rc.compare({"url": sqlite.load("t", table), "copy_limit": 5}, file(table), "id").status == "pass"
