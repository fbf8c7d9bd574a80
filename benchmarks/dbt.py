"""A dbt project of 100 tests beside `dbt test`, on PostgreSQL and on DuckDB: `python -m benchmarks.dbt`.

dbt has four threads, as rowcall has four jobs. ROWCALL_BENCH_ROWS sets the rows of each of the ten tables.
"""

import json
import os
import shutil
import subprocess

from benchmarks.harness import HEADER, HERE, ROWCALL, WORK, measure, race
from tests.dbt.real_dbt import QUIET, our_verdicts, postgres_target, write
from tests.servers import databases
from tests.servers.process import tool_folder

ROWS = int(os.environ.get("ROWCALL_BENCH_ROWS", 100_000))
_TABLES = [f"t{number}" for number in range(10)]
_MODEL = """
select {id} as id, i % 1000 + 1 as parent_id, {status} as status, case when i % 3 = 0 then 'web' else 'shop' end
    as channel, cast(i % 500 as numeric(10, 2)) as amount, 'c' || i as code,
    date '2026-01-01' + cast(i % 365 as int) as day
from generate_series(1, {rows}) s(i)
"""
_CLEAN = {"id": "i", "status": "case when i % 2 = 0 then 'new' else 'sent' end"}
_FAULTY = {"id": "greatest(i, 3)", "status": "case when i % 1000 = 0 then 'lost' else 'new' end"}
_COLUMNS = {
    "id": ["unique", "not_null"],
    "parent_id": ["not_null", {"relationships": {"arguments": {"to": "ref('t0')", "field": "id"}}}],
    "status": ["not_null", {"accepted_values": {"arguments": {"values": ["new", "sent"]}}}],
    "channel": [{"accepted_values": {"arguments": {"values": ["web", "shop"]}}}],
    "amount": ["not_null"],
    "day": ["not_null"],
}
_STATEMENTS = r"""
SELECT sum(calls) FILTER (WHERE query ~* '\mselect\M' AND query !~ '\mEXPLAIN\M'), sum(calls)
FROM pg_stat_statements WHERE query !~ 'pg_stat_statements'
"""


def dbt():
    home = tool_folder("dbt")
    if not (home / "bin/dbt").exists():
        subprocess.run([HERE.parent / ".ci/tools/dbt", home], check=True)
    with databases.postgres("shared_preload_libraries=pg_stat_statements", "work_mem=64MB") as server:
        server.run("CREATE EXTENSION pg_stat_statements")
        for faults in (False, True):
            _one("PostgreSQL", home, postgres_target(server, "shop"), faults, server)
    for faults in (False, True):
        _one("DuckDB", home, {"type": "duckdb", "path": str(WORK.absolute() / "dbt-project/shop.duckdb")}, faults)


def _one(database, home, target, faults, server=None):
    folder = _written(target | {"threads": 4}, faults)
    program = ["env", *(f"{name}={value}" for name, value in QUIET.items()), home / "bin/dbt"]
    places = ["--project-dir", folder, "--profiles-dir", folder]
    ours, theirs = [*ROWCALL, "check", folder], [*program, "test", *places]
    measure([*program, "run", *places])
    measure(theirs, exits=(0, 1))
    document = json.loads(subprocess.run([*ours, "--json"], capture_output=True).stdout)
    results = json.loads((folder / "target/run_results.json").read_text())["results"]
    assert our_verdicts(document) == {r["unique_id"].split(".")[2]: (r["status"], r["failures"]) for r in results}

    title = f"{len(results)} dbt tests, {database}, {ROWS:,} rows a table{', with 4 that fail' * faults}"
    race(title, ours, {"`dbt test`": theirs}, exits=[int(faults)], repeats=3, same_exits=True)
    queries = sum(suite["database"]["queries"] for suite in document["suites"])
    print(f"| the same: queries of the tables | {queries} | `dbt test` {len(results)} |", flush=True)
    if server:
        titles = ("queries, with those of the catalog", "all statements, with each SET and SAVEPOINT")
        for title, own, dbts in zip(titles, _statements(server, ours), _statements(server, theirs), strict=True):
            print(f"| the same: {title} | {own} | `dbt test` {dbts} |", flush=True)


def _written(target, faults):
    folder = WORK / "dbt-project"
    shutil.rmtree(folder, ignore_errors=True)
    columns = [{"name": name, "data_tests": tests} for name, tests in _COLUMNS.items()]
    files = {
        "dbt_project.yml": {"name": "shop", "profile": "shop", "models": {"+materialized": "table"}},
        "profiles.yml": {"shop": {"target": "dev", "outputs": {"dev": target}}},
        "models/schema.yml": {"models": [{"name": name, "columns": columns} for name in _TABLES]},
    }
    for name in _TABLES:
        files[f"models/{name}.sql"] = _MODEL.format(rows=ROWS, **(_FAULTY if faults and name > "t7" else _CLEAN))
        files[f"tests/{name}_amounts.sql"] = f"select * from {{{{ ref('{name}') }}}} where amount < 0 or code = ''"
    write(folder, files)
    return folder


def _statements(server, command):
    server.run("SELECT pg_stat_statements_reset()")
    measure(command, exits=(0, 1))
    return server.run(_STATEMENTS)[0]


if __name__ == "__main__":
    print(HEADER)
    dbt()
