"""Each feature through the command, through Python and on Spark, on a small and a large copy of TPC-H's orders.

Run as a program, `interfaces.py ENGINE SCALE` times the Python calls, in a process of their own.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import data
from benchmarks.harness import HERE, ROWCALL, WORK, measure
from benchmarks.table_formats import add_rows

SCALES = os.environ.get("ROWCALL_BENCH_SCALES", "0.02 2").split()  # 30,000 and 3 million rows
DAY, KEY = "1998-06-15", "o_orderkey"
_CHECKS = (
    f"primary_key: {KEY}",
    "not_null: [o_custkey, o_orderdate, o_clerk]",
    "in_set: {column: o_orderstatus, values: [F, O, P]}",
    "in_range: {column: o_totalprice, above: 0}",
    r"matches: {column: o_clerk, pattern: 'Clerk#\d+'}",
    "median: {column: o_totalprice, above: 0}",
)


def interfaces():
    for scale in SCALES:
        commands = {title: command for title, (command, _) in features(scale).items()}
        program = [sys.executable, "-m", "benchmarks.interfaces"]
        runs = (subprocess.check_output([*program, engine, scale], cwd=HERE.parent) for engine in ("duckdb", "spark"))
        python, spark = (json.loads(output.splitlines()[-1]) for output in runs)
        for title, command in commands.items():
            seconds = statistics.median(measure([*ROWCALL, *command], exits=(0, 1))[0] for _ in range(3))
            others = f"Python {python[title]}; Spark {spark[title]}"
            print(f"| {title}, {float(scale) * 1_500_000:,.0f} orders | {seconds:.2f} s | {others} |", flush=True)


def features(scale):
    """For each, the command's arguments, and a function of `rowcall` and the engine that does the same."""
    orders = data.tpch("orders", scale=scale)
    fault = "if(o_orderpriority = '1-URGENT' and year(o_orderdate) = 1997, -o_totalprice, o_totalprice)"
    faulty = data.made(f"orders-{scale}.parquet", f"select * replace ({fault} as o_totalprice) from '{orders}'")
    for format in ("delta", "iceberg"):
        if not (WORK / f"orders-{scale}-{format}").exists():
            add_rows(format, WORK / f"orders-{scale}-{format}", orders, 1)
    suite, project = data.suite("orders", *_CHECKS), _project(scale, orders)

    def check(source):
        return ["check", suite, "--data", source], lambda rc, engine: rc.check(source, suite, engine=engine)

    return {
        "six checks pass": check(orders),
        "one fails, and gets a segment": check(faulty),
        "the same checks on Delta": check(WORK / f"orders-{scale}-delta"),
        "on Iceberg": check(WORK / f"orders-{scale}-iceberg"),
        "a project of five such tables": (["check", project], lambda rc, e: rc.check_project(project, engine=e)),
        "`monitor`, one day": (
            ["monitor", orders, "--date", DAY],
            lambda rc, engine: rc.check(orders, rc.monitor(), date=DAY, engine=engine),
        ),
        "`profile`": (["profile", orders], lambda rc, engine: rc.profile(orders, engine=engine)),
        "`suggest`": (["suggest", orders], lambda rc, engine: rc.suggest(orders, engine=engine)),
        "`compare`, with a segment": (
            ["compare", orders, faulty, "--key", KEY],
            lambda rc, engine: rc.compare(orders, faulty, key=KEY, engine=engine),
        ),
    }


def _project(scale, orders):
    folder = WORK / f"orders-{scale}-project"
    (folder / "checks").mkdir(parents=True, exist_ok=True)
    (folder / "rowcall.yaml").write_text("history: history\n")
    for number in range(5):
        data.suite(Path(folder.name, "checks", f"orders{number}"), *_CHECKS, keys=f"data: {orders}")
    return folder


def time_calls(engine, scale):
    """Each call is timed after a first one, so a Spark session has warmed up."""
    import rowcall

    if engine == "spark":
        from benchmarks.spark import local_session

        local_session()
    found = {}
    for title, (_, call) in features(scale).items():
        seconds = []
        for _ in range(2 if engine == "spark" else 4):
            start = time.perf_counter()
            result = call(rowcall, engine)
            seconds.append(time.perf_counter() - start)
        is_error = getattr(result, "status", "") == "error"  # Spark needs a package of its own for large Iceberg tables
        found[title] = "an error" if is_error else f"{statistics.median(seconds[1:]):.2f} s"
    print(json.dumps(found))


if __name__ == "__main__":
    time_calls(*sys.argv[1:])
