"""Incremental runs go by the partitions that a table declares, and keep the names that stored states have."""

import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from rowcall.engines.duckdb.table import FilesTable
from rowcall.jobs.incremental import folder_name
from rowcall.plan.partitions import Partition
from rowcall.plan.table import Table
from rowcall.sources.source import Source
from rowcall.tracking import states
from rowcall.tracking.store import digest


class WithNewOptions(Source):
    region: str | None = None
    retries: int = 3


@pytest.mark.parametrize("source", [Source, WithNewOptions])
def test_folders_keep_the_names_that_the_first_release_gave_them(source):
    assert folder_name(source(path="a")) == "c99ecff7ddada792"
    assert folder_name(source(path="b", delimiter=";", null_values=("-",), date_column="day")) == "be13cd3a568e8386"


def test_a_new_option_that_is_set_has_a_folder_of_its_own():
    options = [{}, {"region": "eu"}, {"retries": 0}, {"skip_rows": 0}, {"keep_totals": False}]
    assert len({folder_name(WithNewOptions(path="a", **each)) for each in options}) == len(options)


def test_a_file_keeps_the_key_that_the_first_release_gave_it(cli):
    pq.write_table(pa.table({"n": [1]}), "t.parquet")
    rc.check("t.parquet", [rc.not_null("n")], history="past", incremental=True)
    facts = os.stat("t.parquet")
    key = digest([os.path.abspath("t.parquet"), facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns])
    assert [each.partitions for each in states.find_sets("past")[0] if each.columns] == [{key: "t.parquet"}]


@pytest.fixture
def by_day(cli, monkeypatch):
    """Checks rows whose reader declares each day a partition. It gives the result, and the days that were read."""
    days, read, store = {}, set(), states.store

    def spy(table, by_partition, columns, folder, partitions):
        read.update(partitions.values())
        return store(table, by_partition, columns, folder, partitions)

    def check(rows, **options):
        days.clear(), days.update(rows), read.clear()
        pq.write_table(pa.Table.from_pylist([{"day": day, "n": n} for day in days for n in days[day]]), "t.parquet")
        return rc.measure("t.parquet", [rc.sum("n"), rc.median("n")], incremental=True, **options), sorted(read)

    monkeypatch.setattr(states, "store", spy)
    monkeypatch.setattr(FilesTable, "partitions", lambda table: [Partition(day, len(days[day])) for day in days])
    monkeypatch.setattr(FilesTable, "partition_id", property(lambda table: table.column("day").stored))
    monkeypatch.setattr(FilesTable, "of_partitions", Table.of_partitions)
    return check


def test_a_reader_alone_can_add_a_kind_of_partition(by_day):
    def values(rows):
        result, read = by_day(rows)
        return [each.value for each in result.metrics], read

    assert values({"mon": [1], "tue": [2]}) == ([3, 1.5], ["mon", "tue"])
    assert values({"mon": [1], "tue": [2], "wed": [9]}) == ([12, 2], ["wed"])
    assert values({"tue": [2, 4], "wed": [9]}) == ([15, 4], ["tue"])


def test_the_ids_of_partitions_are_not_stored_when_their_column_is_private(by_day):
    result, read = by_day({"mon": [1]}, private=["day"])
    assert (result.metrics[0].value, read) == (1, [])
    assert "private values" in result.notes[0]
