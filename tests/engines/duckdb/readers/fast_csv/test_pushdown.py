"""Large CSV is read in blocks where its lines allow, with the results that DuckDB's parser gives."""

import json
import threading
from unittest.mock import patch

import pytest

import rowcall as rc
from rowcall.engines.duckdb.readers.fast_csv import block_table
from rowcall.engines.duckdb.shortcuts import selection, sorted_keys
from rowcall.sources.text.csv.file import DelimitedFile
from tests.sources.reading import in_blocks, read, write

HEADER = "id,amount,day,code,note\n"
LINES = [f'{n},{n % 90}.{n % 7}5,2026-03-{n % 28 + 1:02},{"ABÄ"[n % 3]},"say ""{n}"", twice"\n' for n in range(1500)]
CHECKS = [
    rc.not_null("id"),
    rc.unique("id"),
    rc.unique("note"),
    rc.in_range("amount", below=89),
    rc.sum("amount", above=0),
    rc.median("amount", above=0),
    rc.skewness("amount", above=-9),
    rc.max("day", at_most="2026-03-28"),
    rc.in_set("code", values=["A", "B"]),
    rc.has_length("code", equals=1),
    rc.max_length("note", at_most=17),
    rc.mean("amount", above=0, by="code"),
    rc.satisfies("id > amount - 1"),
]


def found(source, checks=CHECKS):
    """Sums of floats depend on their order."""
    checks = rc.check(source, checks).to_dict()["checks"]
    return json.loads(json.dumps(checks), parse_float=lambda text: f"{float(text):.10g}")


def with_line(line):
    return HEADER + "".join([*LINES[:1400], line, *LINES[1400:]])


@pytest.mark.parametrize("held", [0, 0.2])
@pytest.mark.parametrize(
    "content",
    [
        with_line(""),
        with_line("").replace("\n", "\r\n") + "\r\n\r\n",
        "\ufeffOrders\n\n" + with_line("").rstrip(),
        with_line(',,,A,""\n'),
        with_line('"7","-0.5","2026-01-01",A,x\n'),
    ],
    ids=["clean", "windows", "title", "nulls", "quoted"],
)
def test_regular_lines_never_reach_the_parser(tmp_path, content, held):
    path = write(tmp_path / "t.csv", content)
    wanted = found(path)
    with (
        in_blocks(4000),
        patch.object(block_table, "_HELD_SHARE", held),
        patch.object(DelimitedFile, "prepare") as parse,
    ):
        assert found(path) == wanted
    parse.assert_not_called()


@pytest.mark.parametrize(
    "line",
    [
        "007,1.5,2026-01-01,A,x\n",
        "9000,99.456,2026-01-01,A,x\n",
        "9000,1e3,2026-02-30,A,x\n",
        "NA,n/a,NULL,NA,x\n",
        "99999999999999999999,NaN,2026-01-01 10:00,A,x\n",
        "9000,1.5\n",
        "9000,1.5,2026-01-01,a longer code,x\n",
        "9000,1.5,2026-01-01,A,x,\n",
        ",,,,\n",
        '9000,1.5,2026-01-01,A,"two\nlines"\n',
        '9000,1.5,2026-01-01,A,5" nail\n',
    ],
)
def test_a_late_surprise_gives_the_parsers_result(tmp_path, line, monkeypatch):
    monkeypatch.setattr("rowcall.sources.text.csv.layout._HEAD_BYTES", 1000)
    path = write(tmp_path / "t.csv", with_line(line))
    wanted = found(path), repr(read(path))  # NaN equals nothing
    with in_blocks(4000):
        assert (found(path), repr(read(path))) == wanted


@pytest.mark.parametrize("held", [0, 0.2])
@pytest.mark.parametrize(("at", "line"), [(600, "oops,1.5,2026-01-01,A,x\n"), (1500, "1500,oops,oops,A,x\n")])
def test_a_stray_word_costs_one_more_read_of_its_column(tmp_path, at, line, held):
    path = write(tmp_path / "t.csv", HEADER + "".join([*LINES[:at], line, *LINES[at:]]))
    checks = [rc.not_null("id"), rc.mean("id", above=0), rc.in_range("amount", below=91), rc.median("amount", above=0)]
    checks += [rc.max("day", at_most="2026-03-28"), rc.in_set("code", values=["A", "B", "Ä"])]
    wanted, whole_reads, read_blocks = found(path, checks), [], block_table.BlockTable._read

    def watched(*args):
        yield from read_blocks(*args)
        whole_reads.append(args)

    with (
        in_blocks(400),
        patch.object(block_table, "_HELD_SHARE", held),
        patch.object(block_table.BlockTable, "_read", watched),
        patch.object(DelimitedFile, "prepare") as parse,
    ):
        assert found(path, checks) == wanted
    parse.assert_not_called()
    assert len(whole_reads) > 2 if not held else len(whole_reads) <= 3


@pytest.mark.parametrize(("late", "nulls"), [("7", 0), ("NA", 1), (" ", 1), ('"\\N"', 1), ("nan", 1), ("Nord", 0)])
def test_a_late_null_word_in_a_column_whose_values_are_not_needed(tmp_path, late, nulls):
    path = write(tmp_path / "t.csv", with_line(f"{late},1.5,2026-01-01,A,x\n"))
    with in_blocks(4000):
        assert rc.check(path, [rc.not_null("id")]).checks[0].failed == nulls


@pytest.mark.parametrize(
    ("line", "is_held"), [("", True), ("7,7.05,2026-01-01,A,x\n", False), (",,2026-01-01,A,x\n", False)]
)
def test_keys_and_quantiles_of_held_columns(tmp_path, line, is_held):
    path = write(tmp_path / "t.csv", with_line(line))
    checks = [rc.unique(["id", "amount"]), rc.quantile("amount", 0.3, above=0), rc.median("id", above=0)]
    filtered = [rc.unique(["amount", "id"], where="id < 9"), rc.median("amount", above=0, where="id < 9")]
    wanted = found(path, checks), found(path, filtered)
    with in_blocks(4000), patch.object(selection, "LARGE", 0):
        with patch.object(sorted_keys, "_values", wraps=sorted_keys._values) as fetch:
            assert found(path, checks) == wanted[0]
        assert fetch.called != is_held
        assert found(path, filtered) == wanted[1]


def test_several_files_in_hive_folders(tmp_path):
    for number in range(3):
        write(tmp_path / f"part={number}/t.csv", HEADER + "".join(LINES[number::3]))
    checks = [*CHECKS, rc.sum("part", equals=1500), rc.distinct_count("part", equals=3)]
    wanted = found(tmp_path, checks)
    with in_blocks(4000):
        assert found(tmp_path, checks) == wanted


def test_no_thread_outlives_a_query_that_stops_early(tmp_path):
    path, before = write(tmp_path / "t.csv", HEADER + "".join(LINES * 20)), set(threading.enumerate())
    with in_blocks(4000):
        assert rc.check(path, [rc.in_range("id", below=0)]).checks[0].failed == 30_000
    # Python keeps a record, named Dummy, of each of DuckDB's own threads that has called into it.
    assert [each for each in set(threading.enumerate()) - before if not each.name.startswith("Dummy")] == []
