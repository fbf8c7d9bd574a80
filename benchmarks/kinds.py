"""Times each kind by itself on each sort of source, in one process, beside one hand-written DuckDB query."""

import os
import statistics
import sys
import time

import duckdb
import pandas as pd
import polars as pl

import rowcall as rc
from benchmarks import data

ONCE = "(select count(*) n from t where account is not null group by account)"
EMAIL = r"'[^@ ]+@[^@ ]+\.[a-z]+'"

# Each check, and what a user would select from the table `t` in its place.
KINDS = {
    "not_null: {column: amount, mostly: 0.01}": "count(*) - count(amount) from t",
    "unique: id": "count(id) - count(distinct id) from t",
    "primary_key: [account, email]": "count(*) - count(distinct (account, email)) from t",
    "unique_rows": "count(*) from (select distinct * from t)",
    "in_range: {column: latency, at_least: 0}": "count_if(latency < 0) from t",
    "in_set: {column: page, values: [p1.0, p2.0], mostly: 0.5}": "count_if(page not in ('p1.0', 'p2.0')) from t",
    "not_in_set: {column: account, values: [root]}": "count_if(account in ('root')) from t",
    r"matches: {column: account, pattern: 'user-\d+'}": r"count_if(regexp_full_match(account, 'user-\d+')) from t",
    "has_length: {column: email, at_most: 30}": "count_if(length(email) > 30) from t",
    "has_type: {column: at, type: timestamp}": 'count(try_cast("at" as timestamp)) from t',
    "has_format: {column: email, format: email}": f"count_if(regexp_full_match(email, {EMAIL})) from t",
    "satisfies: amount <= latency + 500": "count_if(amount > latency + 500) from t",
    "references: {column: account, to: OTHER, to_column: account}": "count(*) from t anti join 'OTHER' using (account)",
    "row_count: {above: 0}": "count(*) from t",
    "duplicate_row_count: {columns: [account, page], at_least: 0}": "count(*) - count(distinct (account, page)) from t",
    "null_count: {column: amount, above: 0}": "count(*) - count(amount) from t",
    "completeness: {column: amount, above: 0}": "count(amount) / count(*) from t",
    "zero_count: {column: amount, at_least: 0}": "count_if(amount = 0) from t",
    "min: {column: latency, at_least: 0}": "min(latency) from t",
    "max: {column: at, above: 2026-01-01}": 'max("at") from t',
    "spread: {column: amount, above: 0}": "max(amount) - min(amount) from t",
    "sum: {column: amount, above: 0}": "sum(amount) from t",
    "mean: {column: latency, above: 0}": "avg(latency) from t",
    "mean: {column: latency, above: 0, by: page}": "page, avg(latency) from t group by page",
    "variance: {column: latency, above: 0}": "var_pop(latency) from t",
    "stddev: {column: latency, above: 0}": "stddev_pop(latency) from t",
    "skewness: {column: latency, above: -9}": "skewness(latency) from t",
    "kurtosis: {column: latency, above: -9}": "kurtosis_pop(latency) from t",
    "median: {column: latency, above: 0}": "median(latency) from t",
    "iqr: {column: latency, above: 0}": "quantile_cont(latency, [0.25, 0.75]) from t",
    "quantile: {column: amount, q: 0.99, above: 0}": "quantile_cont(amount, 0.99) from t",
    "approx_quantile: {column: latency, q: 0.5, above: 0}": "approx_quantile(latency, 0.5) from t",
    "min_length: {column: email, above: 0}": "min(length(email)) from t",
    "max_length: {column: email, above: 0}": "max(length(email)) from t",
    "entropy: {column: page, above: 0}": "entropy(page) from t",
    "approx_distinct_count: {column: account, above: 0}": "approx_count_distinct(account) from t",
    "type_counts: {column: account, of: string, above: 0}": (
        "count(try_cast(account as int)), count(try_cast(account as double)), count(try_cast(account as bool)) from t"
    ),
    "histogram: {column: page, of: p1.0, above: 0}": "avg((page = 'p1.0')::int) from t",
    "freshness: {column: at, at_most: 9999d}": 'max("at") from t',
    "distinct_count: {column: account, above: 0}": "count(distinct account) from t",
    "distinctness: {column: account, above: 0}": "count(distinct account) / count(account) from t",
    "uniqueness: {column: account, above: 0}": f"count_if(n = 1) / sum(n) from {ONCE}",
    "unique_value_ratio: {column: account, above: 0}": f"count_if(n = 1) / count(*) from {ONCE}",
    "correlation: {columns: [amount, latency], above: -1}": "corr(amount, latency) from t",
    "mutual_information: {columns: [page, account], above: 0}": (
        "entropy(page) + entropy(account) - entropy((page, account)) from t"
    ),
    "ratio_of_sums: {columns: [amount, latency], above: 0}": "sum(amount) / sum(latency) from t",
    "compliance: {predicate: latency > 5, above: 0}": "avg((latency > 5)::int) from t",
    "pattern_match: {column: page, pattern: 'p1.*', above: 0}": "avg(regexp_full_match(page, 'p1.*')::int) from t",
    "sql: {query: select count(distinct page) from dataset, above: 0}": "count(distinct page) from t",
    "drift: {column: latency, against: OTHER, at_most: 0.5}": (
        "max(abs(gap)) / 1e6 from (select sum(side) over (order by latency) gap "
        "from (select latency, 1 side from t union all select latency, -1 from 'OTHER'))"
    ),
}


def seconds(work):
    runs = []
    for _ in range(int(os.environ.get("ROWCALL_BENCH_REPEATS", 3))):
        start = time.perf_counter()
        work()
        runs.append(time.perf_counter() - start)
    return statistics.median(runs)


def by_hand(source, select):
    with duckdb.connect() as connection:
        if isinstance(source, str):
            return connection.execute(f"with t as not materialized (from '{source}') select {select}").fetchall()
        return connection.register("t", source).execute(f"select {select}").fetchall()


def checked(source, suite):
    result = rc.check(source, suite)
    assert result.status in ("pass", "fail"), result


def main(wanted):
    files = {name: str(data.million(name)) for name in ("parquet", "csv", "json")}
    sources = files | {"pandas": pd.read_parquet(files["parquet"]), "Polars": pl.read_parquet(files["parquet"])}
    print(f"| kind | {' | '.join(sources)} |\n|---{'|---' * len(sources)}|")
    ratios = {name: [] for name in sources}
    for check, select in KINDS.items():
        if wanted and check.partition(":")[0] not in wanted:
            continue
        check, select = (text.replace("OTHER", files["parquet"]) for text in (check, select))
        suite, cells = rc.load_suite(data.suite("kind", check)), []
        for name, source in sources.items():
            ours, theirs = seconds(lambda: checked(source, suite)), seconds(lambda: by_hand(source, select))  # noqa: B023
            ratios[name].append(theirs / ours)
            cells.append(f"{ours:.2f} s ({theirs / ours:.2f}x)")
        print(f"| {suite.checks[0].title[:40]} | {' | '.join(cells)} |", flush=True)
    print(f"| the median kind | {' | '.join(f'{statistics.median(each):.2f}x' for each in ratios.values())} |")


if __name__ == "__main__":
    main(sys.argv[1:])
