"""Times a suite on a started local[2] session, and measures what each kind costs by Spark's own task metrics.

python benchmarks/spark.py lineitem.parquet lineitem.yaml    the first run, and a second
python benchmarks/spark.py lineitem.parquet                  the figures of docs/benchmarks.md
"""

import sys
import time
from contextlib import contextmanager

from pyspark.sql import SparkSession

import rowcall as rc

KINDS = {
    "`row_count`": [rc.row_count(above=0)],
    "`not_null`, on a number": [rc.not_null("l_orderkey")],
    "`in_range`": [rc.in_range("l_quantity", at_least=1, at_most=50)],
    "`in_set`": [rc.in_set("l_returnflag", ["A", "N", "R"])],
    "`has_length`, 27 characters": [rc.has_length("l_comment", at_most=44)],
    "`matches`, 4 characters": [rc.matches("l_shipmode", "[A-Z ]+")],
    "`mean` and `stddev`": [rc.mean("l_extendedprice", above=0), rc.stddev("l_extendedprice", above=0)],
    "`mean`, `by` 7 groups": [rc.mean("l_quantity", above=0, by="l_shipmode")],
    "`kurtosis`": [rc.kurtosis("l_extendedprice", above=-2)],
    "`median`": [rc.median("l_extendedprice", above=0)],
    "`median`, `by` 7 groups": [rc.median("l_extendedprice", above=0, by="l_shipmode")],
    "`entropy`, 7 values": [rc.entropy("l_shipmode", above=0)],
    "`distinct_count`, 10,000 values": [rc.distinct_count("l_suppkey", above=0)],
    "`unique`, two integers": [rc.unique("l_orderkey", "l_linenumber")],
    "`distinct_count`, text, 4.6 million values": [rc.distinct_count("l_comment", above=0)],
    "`unique_rows`, 16 columns": [rc.unique_rows()],
}


@contextmanager
def measured(spark):
    """Gives a dict, which gets the jobs, CPU seconds and bytes of the block's tasks."""
    context, cost = spark.sparkContext, {}
    tracker, inner = context.statusTracker(), context._jsc.sc()
    before, start = set(tracker.getJobIdsForGroup()), time.perf_counter()
    yield cost
    cost["seconds"] = time.perf_counter() - start
    inner.listenerBus().waitUntilEmpty()
    jobs = set(tracker.getJobIdsForGroup()) - before
    ids = {stage for job in jobs for stage in tracker.getJobInfo(job).stageIds}
    stages = [inner.statusStore().lastStageAttempt(stage) for stage in ids]
    cost["jobs"] = len(jobs)
    cost["cpu"] = sum(stage.executorCpuTime() for stage in stages) / 1e9
    cost["shuffled"] = sum(stage.shuffleWriteBytes() for stage in stages)


def time_suite(spark, data, suite):
    seconds = []
    for run in ("first", "second"):
        with measured(spark) as cost:
            result = rc.check(data, suite, engine="spark")
        seconds.append(cost["seconds"])
        print(
            f"{run} run: {cost['seconds']:.1f} s, {cost['jobs']} jobs, {cost['cpu']:.1f} executor CPU seconds, "
            f"{cost['shuffled'] / 1e6:.1f} MB shuffled; {result.status} on {result.rows:,} rows"
        )
    print("seconds:", seconds[0])


def measure_kinds(spark, data):
    """A first run lets the JVM compile Spark's own code, as it has in all but the start of a long job."""
    rc.check(data, [rc.mean("l_tax", above=0, by="l_linestatus"), rc.not_null("l_shipinstruct")], engine="spark")
    references = {"`references`, 200,000 keys": [rc.references("l_partkey", to=data)]}
    print("| kind | jobs | CPU seconds | bytes shuffled |\n|---|---|---|---|")
    for title, checks in (KINDS | references).items():
        with measured(spark) as cost:
            rc.check(data, checks, engine="spark").raise_if_failed()
        print(f"| {title} | {cost['jobs']} | {cost['cpu']:.2f} | {cost['shuffled']:,} |", flush=True)


def local_session():
    conf = {"spark.driver.memory": "3g", "spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    conf |= {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    spark = SparkSession.builder.master("local[2]").config(map=conf).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def main(data, suite=None):
    spark = local_session()
    print(f"Spark {spark.version}")
    time_suite(spark, data, suite) if suite else measure_kinds(spark, data)
    spark.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
