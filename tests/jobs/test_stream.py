"""`check_batch`, on real streams with a file source."""

import json
import random
import re
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import rowcall as rc
from rowcall.base.period import Period
from rowcall.tracking.strategies.auto import Auto
from tests.conftest import ROOT
from tests.servers.services import scripted
from tests.test_docs import BLOCK


class Stream:
    """Each file that is added is one batch. `results` has what each call of `check_batch` gave."""

    def __init__(self, spark, hook):
        self.spark, self.hook, self.results, self.files = spark, hook, [], 0
        Path("in").mkdir()

    def suite(self, *lines):
        Path("s.yaml").write_text("\n".join(["history: past", f"webhook: {self.hook.url}/hook", *lines]))

    def run(self, *batches, dies=False, then=lambda result: None, **options):
        for values in batches:
            self.files += 1
            Path(f"in/{self.files}.json").write_text("".join(json.dumps({"n": n}) + "\n" for n in values))

        def each(batch, batch_id):
            self.results.append(rc.check_batch(batch, batch_id, "s.yaml", no_segments=True, **options))
            assert not batch.storageLevel.useMemory
            then(self.results[-1])
            if dies:
                raise RuntimeError("the job dies before Spark commits the batch")

        rows = self.spark.readStream.schema("n int").option("maxFilesPerTrigger", 1).json(str(Path("in").resolve()))
        writer = rows.writeStream.foreachBatch(each).option("checkpointLocation", str(Path("checkpoint").resolve()))
        query = writer.trigger(availableNow=True).start()
        if dies:
            with pytest.raises(Exception, match="the job dies"):
                query.awaitTermination()
        else:
            query.awaitTermination()
        return self.results[-1]

    @property
    def points(self):
        runs = rc.history("s.yaml").to_dict()["runs"]
        return [(run["batch"]["id"], run["rows"], run["status"]) for run in runs]


@pytest.fixture
def stream(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with scripted({"/hook": "ok"}) as hook:
        yield Stream(spark, hook)


@pytest.mark.spark
def test_replays_restarts_and_empty_batches(stream, cli):
    stream.suite("checks: [row_count: {anomaly: {strategy: absolute_change, max_rate_increase: 2}}]")
    stream.run([1, 2])  # it warns that there is no past to judge by
    empty = stream.run([])
    assert (empty.status, empty.rows, empty.checks, empty.clean_rows().count()) == ("pass", 0, (), 0)

    first = stream.run([1] * 9, dies=True)
    assert (first.status, len(stream.hook.posted)) == ("fail", 1)
    # Judged against itself, it would pass. This time the query's id comes from the checkpoint, as on Spark Connect.
    again = stream.run(checkpoint=Path("checkpoint").resolve())
    assert (again.status, again.date, again.batch) == ("fail", first.date, first.batch)
    assert (stream.points, len(stream.hook.posted)) == ([(0, 2, "warn"), (2, 9, "fail")], 1)

    shutil.rmtree("checkpoint")
    for file in Path("in").iterdir():
        file.unlink()
    fresh = stream.run([1] * 8)
    assert fresh.batch["id"] == 0 and fresh.batch["query"] != first.batch["query"]
    assert (stream.points, len(stream.hook.posted)) == ([(0, 2, "warn"), (2, 9, "fail"), (0, 8, "pass")], 2)
    assert [value for _, value in fresh.trends["row_count"]] == [2, 9, 8]
    assert len(list(Path("past/s/runs").iterdir())) == 1

    for command in (
        ["history", "s.yaml", "--report", "history.html"],
        ["report", "--history", "past", "-o", "site"],
        ["snooze", "s.yaml", "row_count", "--until", "today", "--reason", "a test"],
    ):
        assert (run := cli(*command)).status == 0, run.output


@pytest.mark.spark
def test_a_level_is_accepted_between_batches(stream):
    stream.suite("checks: [row_count: {anomaly: auto}]")
    stream.run(*[[1] * 100] * 7)
    assert stream.run([1] * 900).status == "fail"
    rc.accept("s.yaml")
    assert stream.run([1] * 900).status == "pass"


@pytest.mark.spark
def test_each_batch_has_its_own_row_files_and_no_date_filter(stream):
    stream.suite("data: {path: elsewhere.csv, date_column: day}", "checks: [in_range: {column: n, above: 0}]")
    kept = []
    stream.run([1, -1], [2, -2], failed_rows="bad/{batch}.csv", then=lambda r: kept.extend(r.clean_rows().collect()))
    assert sorted(row.n for row in kept) == [1, 2]
    assert sorted(file.read_text().splitlines()[1][:2] for file in Path("bad").iterdir()) == ["-1", "-2"]


@pytest.mark.spark
def test_what_is_refused(spark, tmp_path):
    frame, rule = spark.range(1), rc.unique("id")
    (tmp_path / "metadata").write_text('{"id": "a"}')
    for arguments, options, message in [
        ((frame, 0, rule), {}, "cannot tell which streaming query"),
        ((0, frame, rule), {}, "expects the frame that foreachBatch passes"),
        ((frame, 0, rule), {"date": "today"}, 'takes no "date"'),
        ((frame, 0, rule), {"checkpoint": tmp_path, "failed_rows": "bad.csv"}, "needs {batch}"),
        ((frame, 0, rc.monitor()), {"checkpoint": tmp_path}, "whole days or hours"),
    ]:
        with pytest.raises(rc.SuiteError, match=message):
            rc.check_batch(*arguments, **options)


def test_a_batchs_period_is_read_back_and_other_times_are_still_hours():
    period = Period.of_batch(datetime(2026, 3, 1, 5, 9, 12, 123456))
    assert (str(period), Period.parse(str(period))) == ("2026-03-01T050912.123", period)
    assert str(Period.parse("2026-03-01T05:09:12.123")) == "2026-03-01T05"


def test_auto_judges_batches_that_span_less_than_a_day():
    noise, start = random.Random(1), datetime(2026, 3, 1)
    points = [(start + timedelta(minutes=i), float(round(noise.gauss(1000, 30)))) for i in range(120)]
    at = start + timedelta(minutes=120)
    assert [Auto().judge(points, at, value).anomalous for value in (1020.0, 500.0)] == [False, True]


@pytest.mark.spark
def test_the_guide(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/guides/check-a-stream.md").read_text()
    files = {title: text for _, title, text in BLOCK.findall(page)}
    Path("events.yaml").write_text(files["events.yaml"])
    # The shared session was started in another folder.
    script = re.sub('"(incoming|checkpoint|published)"', rf'"{tmp_path}/\1"', files["stream.py"])
    Path("incoming").mkdir()
    Path("incoming/1.json").write_text('{"user_id": 1}')
    exec(script, {})
    Path("incoming/2.json").write_text('{"action": "buy"}')
    with pytest.raises(Exception, match=r"not_null\(user_id\)"):
        exec(script, {})
    assert spark.read.parquet(str(tmp_path / "published")).count() == 1
