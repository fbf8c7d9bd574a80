"""A project of 200 small tables with a year of history, beside the same queries written by hand."""

import os
import shutil
import subprocess
from datetime import date, timedelta

import duckdb

from benchmarks.harness import ROWCALL, WORK, query, race

TABLES = int(os.environ.get("ROWCALL_BENCH_TABLES", 200))
TODAY = date(2026, 1, 1)
_ROWS = "select range as id, range % 50 as customer_id, ['new', 'sent'][range % 2 + 1] as status, range * 0.5 as amount"
_CHECKS = """\
checks:
  - primary_key: id
  - not_null: [customer_id, status, amount]
  - in_set: {column: status, values: [new, sent]}
  - in_range: {column: amount, at_least: 0}
  - row_count: {at_least: 1, anomaly: auto}
  - mean: {column: amount, above: 0}
"""
_BY_HAND = """select count(*), count(distinct id), count(customer_id), count(status), count(amount),
count_if(status not in ('new', 'sent')), count_if(amount < 0), avg(amount) from '{}'"""


def project():
    folder = _made()
    ours = [*ROWCALL, "check", folder, "--date", str(TODAY)]
    by_hand = query(*(_BY_HAND.format(file) for file in sorted(folder.glob("tables/*"))))
    title = f"a project of {TABLES} small tables, with a year of history"
    seconds = race(title, ours, {"`--jobs 1`": [*ours, "--jobs", "1"], "the queries by hand": by_hand}, repeats=3)
    print(f"| the same, for each table, with its queries and start-up | {1000 * seconds / TABLES:.0f} ms | |")


def _made():
    """One table is checked on each day of a year, and the others get copies of its runs."""
    folder = WORK / f"project-{TABLES}"
    if (folder / "ready").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "checks").mkdir(parents=True)
    (folder / "tables").mkdir()
    (folder / "rowcall.yaml").write_text("history: history\nconnections: {lake: tables}\n")
    names = [f"t{number:03}" for number in range(TABLES)]
    for name in names:
        duckdb.execute(f"copy ({_ROWS} from range(1000)) to '{folder}/tables/{name}.parquet'")
        (folder / f"checks/{name}.yaml").write_text(f"data: lake/{name}.parquet\n{_CHECKS}")
    year = ["--from", str(TODAY - timedelta(365)), "--to", str(TODAY - timedelta(1))]
    subprocess.run([*ROWCALL, "check", folder / f"checks/{names[0]}.yaml", *year], check=True, capture_output=True)
    first = folder / "history" / names[0]
    for file in first.rglob("*.json"):
        for name in names[1:]:
            copy = folder / "history" / name / file.relative_to(first)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(file.read_text().replace(names[0], name))
    (folder / "ready").touch()
    return folder
