"""What each output shows of a segment."""

import json
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from rowcall.outputs.segments import with_segments
from tests.segments.tables import RULE, orders, planted, segments_of, wheres
from tests.servers.services import scripted

SUITE = "data: t.parquet\nchecks: [{in_range: {column: amount, at_least: 0}}]\n"


def is_german(row):
    return row["country"] == "DE"


def test_the_words_give_each_segment_its_share():
    segments = [{"where": f"a = {n}", "summary": "a has one value", "failed": n} for n in (600, 399)]
    check = {"message": "1,000 of 9,000 rows are null", "failed": 1000, "segments": segments}
    assert with_segments(check) == "1,000 of 9,000 rows are null: 60% where a = 600, and 40% where a = 399"
    check |= {"message": "1,000 rows are null; up to 5% may be", "segments": [segments[0] | {"failed": 999}]}
    assert with_segments(check, summary=True).endswith("may be; of those that fail, 99.9% where a has one value")


def test_reports_show_the_segment_as_text_with_a_chart(tmp_path):
    rows = [row | {"country": "<b>&|"} if is_german(row) else row for row in orders()]
    files = [tmp_path / f"r.{ending}" for ending in ("html", "md", "xml")]
    rc.check(planted(lambda row: row["country"] == "<b>&|", rows), [RULE], report=files)
    html, markdown, junit = (file.read_text() for file in files)
    assert "&lt;b&gt;&amp;|" in html
    assert "<b>" not in html + markdown
    assert 'class="rc-across"' in html
    assert "All rows" in markdown
    assert ElementTree.fromstring(junit).find(".//failure").get("message").endswith("all where country = '<b>&|'")


def test_the_reports_of_a_comparison_show_them(tmp_path):
    rows, files = orders(), [tmp_path / "r.html", tmp_path / "r.xml"]
    target = pa.Table.from_pylist([row for row in rows if not is_german(row)])
    rc.compare(pa.Table.from_pylist(rows), target, "id", report=files)
    assert 'class="rc-across"' in files[0].read_text()
    message = ElementTree.parse(files[1]).find(".//failure").get("message")
    assert message.endswith("only in the source: all where country = 'DE'")


@pytest.mark.parametrize("history", ["", "history: history\n"])
@pytest.mark.parametrize("format", ["slack", "json"])
def test_alerts_and_the_history_name_an_identifier_only_by_its_column(cli, history, format):
    rows = [row | {"customer": "MARKER"} if row["id"] % 30 == 0 else row for row in orders()]
    table = planted(lambda row: row["customer"] == "MARKER" or (is_german(row) and row["due"].month == 3), rows)
    pq.write_table(table, "t.parquet")
    with scripted({"/hook": "ok"}) as server:
        (cli.folder / "s.yaml").write_text(SUITE)
        alerts = f"alerts: [{{webhook: '{server.url}/hook', format: {format}}}]"
        (cli.folder / "rowcall.yaml").write_text(f"suites: s.yaml\n{history}{alerts}")
        assert "customer = 'MARKER'" in cli("check", env={"COLUMNS": "300"}).out
        (posted,) = (json.dumps(json.loads(body)) for body in server.posted)
    stored = [file.read_text() for file in cli.folder.glob("**/*.json")]
    assert bool(stored) == bool(history)
    assert "MARKER" not in "".join([posted, *stored])
    for text in [posted, "".join(stored)][: 1 + bool(history)]:
        assert "customer has one value" in text
        assert "due between date '2026-03-01' and date '2026-03-31' and country = 'DE'" in text


def test_the_history_names_a_range_of_measurements_only_by_its_column():
    assert segments_of(planted(lambda row: row["weight"] >= 45))[0]["summary"] == "weight is in one range"


def test_private_columns_are_never_used():
    table = planted(is_german)
    assert segments_of(table, private="country") == []
    assert segments_of(table, private="country", no_values=True) == []
    assert segments_of(table, private="contry") == []  # a misspelt name hides every column
    assert wheres(table, private="customer") == ["country = 'DE'"]


@pytest.mark.parametrize(
    ("name", "spelling"), [("phone", "{}"), ("contact", "{}@example.com"), ("note", "+49 30 1234567 {}")]
)
@pytest.mark.parametrize("show_values", [False, True])
def test_personal_columns_are_never_used(name, spelling, show_values):
    table = planted(is_german)
    values = pa.array(map(spelling.format, table["country"].to_pylist()))
    assert segments_of(table.drop_columns("country").append_column(name, values), show_values=show_values) == []


def test_a_personal_value_in_an_ordinary_column_is_not_shown():
    rows = [row | {"country": "ann@example.com"} if row["id"] % 50 == 0 else row for row in orders()]
    assert segments_of(planted(lambda row: "@" in row["country"], rows)) == []


def test_the_folders_of_a_private_column_are_not_named(tmp_path):
    for number in range(3):
        (folder := tmp_path / f"owner=MARKER{number}").mkdir()
        pq.write_table(planted(lambda row, number=number: number == 1, orders(100, number)), folder / "t.parquet")
    assert wheres(tmp_path) == ["owner = 'MARKER1'"]
    assert segments_of(tmp_path, private="owner") == []


def test_with_no_values_only_columns_are_named():
    result = rc.check(planted(lambda row: is_german(row) and row["due"].month == 3), [RULE], no_values=True)
    assert result.checks[0].segments[0]["columns"] == ["due", "country"]
    assert "all where due is in one range and country has one value" in result.text(200)
    assert not any(value in result.to_json() for value in ("DE", "2026"))
