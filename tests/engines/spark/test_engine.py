from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from rowcall.base.spark import SparkSettings
from rowcall.engines.settings import EngineSettings
from rowcall.engines.spark import session_clone
from rowcall.engines.spark.engine import SparkEngine
from rowcall.engines.spark.session import RUN_SETTINGS, launch_properties

pytestmark = pytest.mark.spark


def values(result):
    return [metric.value if metric.status != "error" else metric.message for metric in result.metrics]


def state_of(spark):
    views = [row[1] for row in spark.sql("SHOW VIEWS").collect()]
    return views, {key: spark.conf.get(key, None) for key in [*RUN_SETTINGS, "spark.sql.shuffle.partitions"]}


def test_a_callers_session_and_cache_are_left_as_they_were(spark):
    frame = spark.range(10).selectExpr("id", "CAST(id % 3 AS STRING) AS word").cache()
    before = state_of(spark)

    def run(divisor):
        checks = [rc.satisfies(f"id / {divisor} >= 0"), rc.unique("id"), rc.entropy("id", above=0)]
        return rc.check(frame, checks, spark={"conf": {"spark.sql.shuffle.partitions": "3"}}).checks[0].failed

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, [0, 1, 0])) == [10, 0, 10]
    assert state_of(spark) == before
    assert frame.storageLevel.useMemory
    frame.unpersist()


def assert_isolated(spark, monkeypatch):
    """At each of a run's queries, the caller's session has its own settings. Its views and functions still work."""
    spark.sql("CREATE OR REPLACE TEMPORARY FUNCTION twice(n BIGINT) RETURNS BIGINT RETURN n * 2")
    frame = spark.range(3).selectExpr("id", "to_timestamp('2026-01-01 00:00:00') AS at")
    frame.createOrReplaceTempView("mine")
    before, during, fetch = state_of(spark), [], SparkEngine.fetch
    monkeypatch.setattr(SparkEngine, "fetch", lambda self, sql: during.append(state_of(spark)) or fetch(self, sql))
    metrics = [rc.sql("select sum(twice(id)) from dataset"), rc.max("at"), rc.sql("select 1 / 0 is null")]
    for source in (frame, {"table": "mine"}):
        assert values(rc.measure(source, metrics, engine="spark")) == [6, datetime(2026, 1, 1, 8), True]
    assert values(rc.measure(pa.table({"n": [1, 2]}), [rc.sum("n")], engine="spark")) == [3]
    failed = rc.check(frame, rc.satisfies("id > 0")).failed_rows()
    assert (failed.sparkSession is spark, failed.join(frame, "id").count()) == (True, 1)
    assert during
    assert all(state == before for state in [*during, state_of(spark)])
    assert type(spark).active().conf.get("spark.sql.ansi.enabled") == "true"
    spark.catalog.dropTempView("mine")


def test_other_queries_never_see_a_runs_settings(spark, monkeypatch):
    assert_isolated(spark, monkeypatch)


@pytest.fixture
def serverless(spark, monkeypatch):
    """A stand-in for Databricks serverless: no clone, no cache, and only the settings that its docs list."""
    from pyspark.errors import AnalysisException

    allowed = ["ansi.enabled", "session.timeZone", "legacy.timeParserPolicy", "shuffle.partitions"]

    def restricted(method):
        def call(self, key, *rest):
            if key.removeprefix("spark.sql.") not in allowed and key in RUN_SETTINGS:
                raise AnalysisException(f"[CONFIG_NOT_AVAILABLE] Configuration {key} is not available.")
            return method(self, key, *rest)

        return call

    def no_cache(*arguments):
        raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] CACHE TABLE is not supported on serverless compute.")

    for name in ("get", "set", "unset"):
        monkeypatch.setattr(type(spark.conf), name, restricted(getattr(type(spark.conf), name)))
    monkeypatch.setattr(type(spark.catalog), "cacheTable", no_cache)
    monkeypatch.setattr(session_clone, "clone_of", lambda session, name: None)
    return allowed


def test_a_session_with_few_settings_and_no_cache(spark, serverless, tmp_path):
    frame = spark.range(4).selectExpr("id", "CAST(id % 2 AS STRING) AS word")
    checks = [rc.satisfies("id / 0 > 1"), rc.unique("word"), rc.in_set("word", ["${spark.app.name}"])]
    divided, repeated, substituted = rc.check(frame, checks).checks
    assert (divided.failed, repeated.failed, substituted.status) == (4, 4, "error")
    assert "would replace ${…}" in substituted.message
    with SparkEngine(EngineSettings(), spark) as engine:
        assert engine.fetch(f"SELECT * FROM {engine.materialize('SELECT 7')}") == [(7,)]
    pq.write_table(pa.table({"a": [1], "A": [2]}), tmp_path / "t.parquet")
    assert "needs spark.sql.caseSensitive=true" in rc.check(tmp_path / "t.parquet", checks, engine="spark").message
    assert spark.conf.get("spark.sql.ansi.enabled") == "true"
    serverless.remove("ansi.enabled")
    assert "needs spark.sql.ansi.enabled=false" in str(rc.check(frame, checks).to_dict())


def test_a_frame_keeps_the_meaning_of_its_sessions_zone(spark):
    frame = spark.range(1).selectExpr("to_timestamp('2026-01-01 00:00:00') AS at")
    assert values(rc.measure(frame, [rc.max("at")])) == [datetime(2026, 1, 1, 8)]


def test_values_reach_the_driver_unchanged(spark, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    sql = (
        "SELECT TIMESTAMP '0001-01-01 00:00:00', TIMESTAMP_NTZ '9999-12-31 23:59:59.999999', DATE '1500-02-28', "
        "DATE '+10000-01-01', named_struct('at', array(TIMESTAMP '2026-03-08 02:30:00', NULL), 'm', map('k', X'00ff'))"
    )
    with SparkEngine(EngineSettings(), spark) as engine:
        nested = {"at": [datetime(2026, 3, 8, 2, 30), None], "m": {"k": b"\x00\xff"}}
        assert engine.fetch(sql) == [(datetime.min, datetime.max, date(1500, 2, 28), "+10000-01-01", nested)]


def test_awkward_values_give_the_embedded_engines_answers(spark, tmp_path):
    columns = {
        "big": pa.array([2**64 - 1, 2**64 - 2, 1, None], pa.uint64()),
        "byte": pa.array([127, 127, -128, 1], pa.int8()),
        "x": [0.0, -0.0, float("nan"), float("nan")],
        "text": ["${spark.app.name}", "a\\'b", "\0", "é😀"],
        "old": [date(1, 1, 1), date(1582, 10, 10), date(9999, 12, 31), None],
        "ns": pa.array([datetime(2026, 1, 1, 1, 2, 3, 4), None, datetime(1960, 1, 1), None], pa.timestamp("ns")),
        "zoned": [datetime(2026, 1, 1, tzinfo=UTC)] * 4,
        "tags": pa.array([[("a", 1)], [("a", 1)], [], None], pa.map_(pa.string(), pa.int8())),
    }
    pq.write_table(pa.table(columns), path := tmp_path / "t.parquet")
    checks = [
        rc.unique("x"),
        rc.unique("tags"),
        rc.in_set("text", columns["text"][:3]),
        rc.matches("text", r"\$\{spark.app.name\}|.."),
        rc.satisfies("x > 5"),
    ]
    metrics = [rc.sum("big"), rc.sum("byte"), rc.spread("byte"), rc.distinct_count("x"), rc.max_length("text")]
    metrics += [rc.min("old"), rc.max("old"), rc.min("ns"), rc.max("ns"), rc.max("zoned"), rc.histogram("old")]
    metrics += [rc.sql("select count(*) from dataset where x > 5"), rc.duplicate_row_count()]
    ours, theirs = (rc.check(path, checks, metrics=metrics, engine=engine) for engine in ("spark", "duckdb"))
    assert values(ours) == values(theirs)
    assert [check.failed for check in ours.checks] == [check.failed for check in theirs.checks] == [4, 2, 1, 2, 2]


def test_what_spark_cannot_hold_spoils_only_its_own_checks(spark, tmp_path):
    columns = {"wide": [Decimal(10**38 - 1)] * 2, "ns": pa.array([1, 2], pa.timestamp("ns")), "n": [1, 2]}
    pq.write_table(pa.table(columns), path := tmp_path / "t.parquet")
    wide, fine, good = values(rc.measure(path, [rc.sum("wide"), rc.max("ns"), rc.sum("n")], engine="spark"))
    assert ("38 digits" in wide, "finer than a microsecond" in fine, good) == (True, True, 3)


def test_names_that_differ_only_in_case(spark, tmp_path):
    pq.write_table(pa.table({"a": [1], "A": [2], "_metadata": [3]}), path := tmp_path / "t.parquet")
    assert values(rc.measure(path, [rc.sum("a"), rc.sum("A"), rc.sum("_metadata")], engine="spark")) == [1, 2, 3]


def test_users_sql(spark):
    frame = spark.range(3).selectExpr("id AS Qty", "'x' AS note")
    queries = {
        "select cast(current_date as string) || max(note) || 'now()' from dataset;": "2026-01-10xnow()",
        "select unix_timestamp() - unix_timestamp(now()) + hour(current_timestamp())": 12,
        "select sum(qty) from dataset": 3,
        "select sum(qtty) from dataset": 'there is no column "qtty". Did you mean "Qty"?',
        "select count(*) from other": 'the SQL may read only the suite\'s sources, not "other"',
        "delete from dataset": "the SQL must be one read-only query",
    }
    found = values(rc.measure(frame, [rc.sql(query) for query in queries], now="2026-01-10T12:00:00Z"))
    for got, wanted in zip(found, queries.values(), strict=True):
        assert str(got).startswith(str(wanted))
    aggregate, number = rc.check(frame, [rc.satisfies("max(qty) > 0"), rc.satisfies("qty + 1")]).checks
    assert "cannot hold an aggregate" in aggregate.message
    assert "must be true or false" in number.message


def test_more_row_rules_take_no_more_queries(spark, monkeypatch):
    frame, fetch, queries = spark.range(100), SparkEngine.fetch, []
    monkeypatch.setattr(SparkEngine, "fetch", lambda self, sql: queries.append(sql) or fetch(self, sql))
    counts = []
    for rules in (2, 40):
        queries.clear()
        result = rc.check(frame, [rc.in_range("id", at_least=1 + i) for i in range(rules)], no_segments=True)
        assert [check.failed for check in result.checks] == list(range(1, rules + 1))
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_resources_become_sparks_settings(monkeypatch):
    for name in ("PYSPARK_GATEWAY_PORT", "SPARK_HOME", "SPARK_CONF_DIR", "HADOOP_CONF_DIR"):
        monkeypatch.delenv(name, raising=False)
    wanted = SparkSettings("yarn", "quality", 20, 4, "8g", "2g", ("a.jar", "b.jar"), {"spark.speculation": "true"})
    assert launch_properties(EngineSettings(), wanted).items() >= {
        ("spark.master", "yarn"),
        ("spark.yarn.queue", "quality"),
        ("spark.executor.instances", "20"),
        ("spark.executor.cores", "4"),
        ("spark.executor.memory", "8g"),
        ("spark.driver.memory", "2g"),
        ("spark.jars", "a.jar,b.jar"),
        ("spark.speculation", "true"),
    }
    assert launch_properties(EngineSettings(), wanted.replace(master="spark://host:7077"))["spark.cores.max"] == "80"
    assert launch_properties(EngineSettings(threads=3), SparkSettings())["spark.master"] == "local[3]"
    assert launch_properties(EngineSettings(), SparkSettings())["spark.driver.host"] == "127.0.0.1"
    assert "spark.driver.host" not in launch_properties(EngineSettings(), wanted)
    monkeypatch.setenv("PYSPARK_GATEWAY_PORT", "1")
    assert "spark.master" not in launch_properties(EngineSettings(), wanted)
