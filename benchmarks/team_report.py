"""`rowcall report` on 200 tables with a year of history. ROWCALL_BENCH_TABLES sets another number of tables."""

import os
import shutil
import subprocess

from benchmarks import data
from benchmarks.harness import ROWCALL, WORK, race

CHECKS = [
    "unique: id",
    "not_null: [id, shop, amount, email]",
    "in_set: {column: shop, values: [a, b, c]}",
    "in_range: {column: amount, at_least: 0}",
    "row_count: {anomaly: auto}",
    "mean: {column: amount, anomaly: auto}",
    "max: {column: amount, anomaly: auto}",
    "distinct_count: {column: email, anomaly: auto}",
]


def team_report():
    """One table is checked for each day of a year, and the other tables get copies of its history."""
    tables = int(os.environ.get("ROWCALL_BENCH_TABLES", 200))
    history = WORK / f"team-history-{tables}"
    if not (history / "ready").exists():
        shutil.rmtree(history, ignore_errors=True)
        source = data.made(
            "year.parquet",
            """select d * 1000 + r as id, date '2025-01-01' + d::int as day, ['a', 'b', 'c'][r % 3 + 1] as shop,
            (hash(r, d) % 90)::int - if(d % 26 = 0, 5, 0) as amount, 'user' || r as email
            from range(365) days(d), range(600) numbers(r) where r < 500 + hash(d) % 40""",
        )
        suite = data.suite("original", *CHECKS, keys=f"data: {{path: '{source}', date_column: day}}")
        year = [*ROWCALL, "check", suite, "--history", history, "--from", "2025-01-01", "--to", "2025-12-31"]
        subprocess.run(year, stdout=subprocess.DEVNULL, check=False)
        runs = {file.name: file.read_text() for file in (history / "original").rglob("*.json")}
        assert len(runs) == 365
        for number in range(1, tables):
            (folder := history / f"table{number}/runs/untagged").mkdir(parents=True)
            for name, text in runs.items():
                (folder / name).write_text(text.replace('"original"', f'"table{number}"'))
        (history / "ready").touch()
    command = [*ROWCALL, "report", "--history", history, "--now", "2025-12-31T12:00", "-o", WORK / "team-site"]
    race(f"`report` on {tables} tables with a year of history", command, repeats=3)
