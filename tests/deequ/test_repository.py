import json
import random
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from rowcall.base.errors import SourceError, SuiteError
from rowcall.deequ import analyzers as an
from rowcall.deequ.anomaly_detection import AbsoluteChangeStrategy, HoltWinters, MetricInterval, SeriesSeasonality
from rowcall.deequ.checks import CheckLevel
from rowcall.deequ.repository import FileSystemMetricsRepository, InMemoryMetricsRepository, ResultKey
from rowcall.deequ.verification import AnomalyCheckConfig, VerificationSuite

OF_DEEQU = [{
    "resultKey": {"dataSetDate": 5, "tags": {"env": "prod"}},
    "analyzerContext": {"metricMap": [
        {"analyzer": {"analyzerName": "Size"},
         "metric": {"metricName": "DoubleMetric", "entity": "Dataset", "instance": "*", "name": "Size", "value": 3.0}},
        {"analyzer": {"analyzerName": "Compliance", "instance": "big", "predicate": "n > 1", "columns": []},
         "metric": {"metricName": "DoubleMetric", "entity": "Column", "instance": "big", "name": "Compliance",
                    "value": 0.5}},
        {"analyzer": {"analyzerName": "Histogram", "column": "n", "maxDetailBins": 1000},
         "metric": {"metricName": "HistogramMetric", "column": "n", "numberOfBins": 1,
                    "value": {"numberOfBins": 1, "values": {"7": {"absolute": 3, "ratio": 1.0}}}}},
    ]},
}]  # fmt: skip


def rows(count):
    return pa.table({"n": range(count), "email": ["a@example.com"] * count})


def store(repository, count, date, tags=None, analyzers=None, **options):
    run = an.AnalysisRunner(None).onData(rows(count), **options).addAnalyzers(analyzers or [an.Size()])
    return run.useRepository(repository).saveOrAppendResult(ResultKey(None, date, tags)).run()


def values(loader):
    return [row["value"] for row in loader.getSuccessMetricsAsJson()]


def growth(repository, count, date=100, config=None):
    run = VerificationSuite(None).onData(rows(count)).useRepository(repository)
    run.saveOrAppendResult(ResultKey(None, date)).addAnomalyCheck(AbsoluteChangeStrategy(-2, 2), an.Size(), config)
    return run.run().status


@pytest.fixture(params=["memory", "files"])
def repository(request, tmp_path):
    on_disk = request.param == "files"
    return FileSystemMetricsRepository(None, tmp_path / "metrics.json") if on_disk else InMemoryMetricsRepository(None)


def test_queries(repository):
    store(repository, 3, 30, {"Data-Set": "a", "name": "x"})
    store(repository, 9, 10)
    store(repository, 1, 10)
    store(repository, 5, 10, analyzers=[an.Maximum("n", "n < 3"), an.Mean("nope")])
    assert values(repository.load()) == [1, 2, 3]
    assert values(repository.load().after(30)) == values(repository.load().withTagValues({"name": "x"})) == [3]
    assert values(repository.load().before(10).forAnalyzers([an.Maximum("n", "n < 3"), an.Maximum("n")])) == [2]
    table = repository.load().getSuccessMetricsAsDataFrame()
    assert table.columns == ["entity", "instance", "name", "value", "dataset_date", "dataset", "name_2"]
    assert table.collect()[1] == ("Column", "n", "Maximum (where: n < 3)", 2.0, 10, None, None)
    assert repository.load().getSuccessMetricsAsDataFrame(["name"]).columns[-2:] == ["dataset_date", "name_2"]


def test_every_sort_of_metric_comes_back(repository):
    asked = [an.Histogram("n"), an.DataType("email"), an.ApproxQuantiles("n", [0.5, 1]), an.HistogramBinned("n", 2)]
    asked += [an.KLLSketch("n", an.KLLParameters(None, 2, 0.5, 2)), an.Uniqueness(["n"]), an.Skewness("n", "n = 1")]
    context = store(repository, 3, 1, analyzers=asked)
    loaded = repository.loadByKey(ResultKey(None, 1))
    before, after = (an.AnalyzerContext.successMetricsAsJson(None, each, asked) for each in (context, loaded))
    assert str(before) == str(after) and len(before) == 34


def test_personal_values_are_stored_only_on_request(repository):
    assert (
        store(repository, 2, 1, analyzers=[an.Histogram("email")]).metric(an.Histogram("email")).value["a@example.com"]
    )
    assert "example" not in str(repository.load().getSuccessMetricsAsJson())
    store(repository, 2, 2, analyzers=[an.Histogram("email")], show_values=True)
    assert "example" in str(repository.load().getSuccessMetricsAsJson())


def test_anomaly_checks(repository):
    assert growth(repository, 3, date=1) == "Warning"  # nothing to go by
    assert growth(repository, 4, date=2) == "Success"
    assert growth(repository, 9, date=3) == growth(repository, 9, date=3) == "Warning"
    assert growth(repository, 9, config=AnomalyCheckConfig(CheckLevel.Error, "rows", beforeDate=2)) == "Error"


def test_holt_winters():
    week = [10, 12, 11, 13, 20, 30, 5]
    strategy = HoltWinters(MetricInterval.Daily, SeriesSeasonality.Weekly)
    assert strategy.detect([*week, *week, *week, 99], (21, 22)) == [(21, 99)]


def test_deequs_own_file_carries_on_and_stays_as_it_is(tmp_path):
    (path := tmp_path / "metrics.json").write_text(text := json.dumps(OF_DEEQU))
    repository = FileSystemMetricsRepository(None, f"file://{path}")
    assert values(repository.load().forAnalyzers([an.Compliance("big", "n > 1"), an.Histogram("n")])) == [0.5, 1, 3, 1]
    assert growth(repository, 4) == "Success"
    assert (values(repository.load().forAnalyzers([an.Size()])), path.read_text()) == ([3, 4], text)


def test_a_damaged_file_is_read_or_refused_by_name(tmp_path):
    path, text, chance, refused = tmp_path / "metrics.json", json.dumps(OF_DEEQU), random.Random(1), 0
    parts = text.replace(": ", ":\0").replace(",", "\0,").replace("}", "\0}").split("\0")
    for _ in range(300):
        at = chance.randrange(len(parts))
        path.write_text(
            "".join([*parts[:at], chance.choice(["null", "[]", "{}", '"x"', "1e999", ""]), *parts[at + 1 :]])
        )
        try:
            FileSystemMetricsRepository(None, path).load().getSuccessMetricsAsJson()
        except SourceError as error:
            refused += "metrics.json" in str(error)
    assert refused > 150


def test_overlapping_and_killed_runs_lose_nothing(tmp_path):
    path, context = tmp_path / "m.json", store(InMemoryMetricsRepository(None), 2, 0)
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda date: FileSystemMetricsRepository(None, path).save(ResultKey(None, date), context), range(12)
            )
        )
    (tmp_path / "m.json.rowcall/.0a.draft.json").write_text('{"for')
    assert values(FileSystemMetricsRepository(None, path).load()) == [2] * 12
    (tmp_path / "m.json.rowcall/9.json").write_text('{"format": 99}')
    with pytest.raises(SourceError, match="newer rowcall"):
        FileSystemMetricsRepository(None, path).load().get()


@pytest.mark.server
def test_remote_storage(remote):
    for date in 1, 2:
        store(FileSystemMetricsRepository(None, f"{remote}/metrics.json"), date, date)
    assert values(FileSystemMetricsRepository(None, f"{remote}/metrics.json").load()) == [1, 2]


def test_storage_that_cannot_be_written_is_refused():
    with pytest.raises(SuiteError, match="dbfs"):
        FileSystemMetricsRepository(None, "dbfs:/metrics.json")


def test_states_bring_metrics_up_to_date_from_new_data_alone(tmp_path):
    asked = [an.Size(), an.Mean("n"), an.Uniqueness(["n"]), an.Histogram("n")]
    for count in 2, 3, 4:
        states = an.HdfsStateProvider(None, tmp_path / "states")
        run = an.AnalysisRunner(None).onData(rows(count)).addAnalyzers(asked)
        merged = run.aggregateWith(states).saveStatesWith(states).run()
    whole = an.AnalysisRunner(None).onData(pa.concat_tables(map(rows, (2, 3, 4)))).addAnalyzers(asked).run()
    assert an.AnalyzerContext.successMetricsAsJson(None, merged) == an.AnalyzerContext.successMetricsAsJson(None, whole)
    with pytest.raises(SourceError):
        run.aggregateWith(an.HdfsStateProvider(None, tmp_path / "misspelt")).run()
