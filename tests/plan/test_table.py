import sqlite3
from contextlib import closing
from datetime import date
from importlib import import_module
from typing import get_args

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rowcall.base.period import Period
from rowcall.engines.duckdb.engine import DuckDBEngine
from rowcall.engines.settings import EngineSettings
from rowcall.jobs.options import Options
from rowcall.plan import steps
from rowcall.plan.aggregates import Count
from rowcall.plan.derived_table import DerivedTable
from rowcall.plan.query import absent, every_column, numbered, prepare, prepare_and_select, select
from rowcall.plan.table import ROW_NUMBER
from rowcall.sources.dated import InPeriod
from rowcall.sources.source import Format

ROWS = [(1, "2026-03-01"), (2, "2026-03-02"), (3, "2026-03-01"), (4, "2026-03-02")]
SECOND_DAY = InPeriod("day", Period.parse(date(2026, 3, 2)))


@pytest.fixture
def local():
    with DuckDBEngine(EngineSettings()) as engine:
        yield engine


@pytest.fixture(params=["csv", "json", "parquet", "frame", "database"])
def table(request, local, tmp_path):
    frame = pa.table(dict(zip(("id", "day"), zip(*ROWS, strict=True), strict=True)))
    path = tmp_path / f"orders.{request.param}"
    data = str(path)
    match request.param:
        case "csv":
            path.write_text("id,day\n" + "".join(f"{id},{day}\n" for id, day in ROWS))
        case "json":
            path.write_text("".join(f'{{"id": {id}, "day": "{day}"}}\n' for id, day in ROWS))
        case "parquet":
            pq.write_table(frame, path)
        case "frame":
            data = frame
        case "database":
            with closing(sqlite3.connect(path)) as connection, connection:
                connection.execute("CREATE TABLE orders (id INTEGER, day TEXT)")
                connection.executemany("INSERT INTO orders VALUES (?, ?)", ROWS)
            data = f"sqlite:///{path}#orders"
    return local.open(Options.from_keywords({}).source(data))


def fetch(table, *exprs):
    return table.engine.fetch(prepare_and_select(table, numbered("v", exprs)))


def test_a_query_of_columns_that_are_not_prepared_is_refused(table):
    first, second = (column.stored for column in table.columns())
    with pytest.raises(RuntimeError, match="not prepared"):
        table.scan([])
    prepare(table, [first])
    assert len(table.engine.fetch(select(table, {"v": first}))) == 4
    with pytest.raises(RuntimeError, match="not prepared"):
        select(table, {"v": second})


def test_writing_a_query_runs_none(table, monkeypatch):
    outputs = {"v": table.column("id").value}
    day = DerivedTable(table, where=SECOND_DAY)
    prepare(day, outputs.values())
    with monkeypatch.context() as patch:
        patch.setattr(table.engine, "connection", None)
        sql = select(day, outputs)
    assert table.engine.fetch(sql) == [(2,), (4,)]


def test_the_other_table_of_a_lookup_is_prepared_too(table):
    key = table.column("id").value
    assert sorted(fetch(table, key, absent([key], DerivedTable(table, limit=3), [key])))[2:] == [(3, False), (4, True)]


def test_filtered_rows_keep_their_numbers(table):
    day = DerivedTable(table, where=SECOND_DAY)
    assert (day.origin, day.where) == (table, SECOND_DAY)
    numbers = [(1,), (2,)] if table.server else [(2,), (4,)]  # a server sends only the rows that meet the filter
    assert fetch(day, ROW_NUMBER) == fetch(DerivedTable(day), ROW_NUMBER) == numbers


def test_renamed_columns_mean_what_they_do_in_the_parent(table):
    renamed = DerivedTable(table, names=["number", "when"])
    count = Count(where=renamed.column("number").value > 1)
    assert steps.run(renamed, lambda: steps.ask(count)) == [3]


def test_a_stored_sample_has_only_its_own_rows(table):
    sample = DerivedTable(table).read_from(table.engine.materialize(f"{every_column(table)} LIMIT 1"))
    assert fetch(sample, sample.column("id").value) == [(1,)]
    assert len(fetch(table, table.column("id").value)) == 4


@pytest.mark.parametrize("format", sorted(set(get_args(Format)) - {"tsv", "jsonl"}))
def test_each_format_has_a_reader(format):
    module = "snapshot" if format in ("delta", "iceberg") else format
    assert import_module(f"rowcall.engines.duckdb.readers.{module}").read.__module__.endswith(f".{module}")
