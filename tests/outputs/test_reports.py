import csv
import io
import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import nbformat
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import rowcall as rc
from rowcall.base.errors import RowcallError
from rowcall.outputs.formats import markdown
from rowcall.outputs.formats.spreadsheet import spreadsheet_cell
from rowcall.outputs.page import Code, Section, Table
from rowcall.outputs.reports import render
from tests.outputs.documents import AWKWARD, check, document, full

ENDINGS = ("html", "ipynb", "md", "json", "csv", "xml")
ALL = [word for ending in ENDINGS for word in ("--report", f"r.{ending}")]


class Parsed(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(re.sub(r"(?s)<style>.*?</style>", "", markup))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def from_markdown(text):
    return Parsed(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


@pytest.fixture
def orders(cli):
    (cli.folder / "in").mkdir()
    (cli.folder / "in/orders.csv").write_text("id,amount\n1,5\n2,-12.5\n")
    (cli.folder / "orders.yaml").write_text("data: in\nchecks:\n- in_range: {column: amount, at_least: 0}")
    return cli


def test_every_format_tells_what_failed(orders):
    ran = orders("check", "orders.yaml", "--json", *ALL)
    assert ran.status == 1
    for ending in ENDINGS:
        text = (orders.folder / f"r.{ending}").read_text()
        assert all(part in text for part in ("1 of 2 rows is below 0", "-12.5", "at least 0")), ending
    assert json.loads((orders.folder / "r.json").read_text()) == ran.json


def test_the_verdict_and_failures_come_before_the_checks_and_the_schema():
    text = Parsed(render(full(), "html")).text
    parts = ["Failed", "What needs attention", "amount: 3 of", "All checks", "Schema differences", "Metrics"]
    assert sorted(parts, key=text.index) == parts


def test_one_row_in_a_million_is_not_rounded_away():
    rare = check(value=0.999999, tested=1_000_000, failed=1, message="1 of 1,000,000 rows is below 0")
    for format in ("html", "markdown"):
        text = render(document(rare), format)
        assert "0.0001%" in text
        assert "99.9999% pass" in text


def test_a_large_suite_makes_a_small_page():
    groups = check(name="by", value={f"group {i}": i for i in range(50_000)}, skipped=None)
    assert len(render(document(groups, *[check()] * 150), "html").encode()) < 300_000


def test_data_stays_text_in_html():
    ordinary, parsed = Parsed(render(full(), "html")), Parsed(render(full(AWKWARD), "html"))
    assert (parsed.tags, parsed.attributes) == (ordinary.tags, ordinary.attributes)
    assert AWKWARD in parsed.text
    assert not parsed.attributes & {"src", "href"}


def test_data_stays_text_in_markdown():
    parsed = from_markdown(render(full(AWKWARD), "markdown"))
    assert parsed.tags == from_markdown(render(full(), "markdown")).tags
    assert AWKWARD in parsed.text.replace("\u200b", "")


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"\\`*_[]()<>|~#-+=!&:.1a $", "&lt;", "---", "1. ", "    "]), max_size=8).map("".join))
def test_any_text_reads_the_same_after_markdown(text):
    parsed = from_markdown(markdown.section(Section("t", [text, Table(["c"], [[text], [Code(text)]])])))
    assert parsed.tags <= {"h2", "p", "table", "thead", "tbody", "tr", "th", "td", "code"}
    assert parsed.text.split() == f"t {text} c {text} {text}".split()


def test_control_characters_leave_every_file_readable(tmp_path):
    rc.check(pa.table({"a\x00\x1b\n": ["\x07\ufffe"]}), rc.in_set("a\x00\x1b\n", values=["x"]), name="\ud800").report(
        *(tmp_path / f"r.{ending}" for ending in ENDINGS)
    )
    assert ElementTree.parse(tmp_path / "r.xml").find(".//failure") is not None
    assert json.loads((tmp_path / "r.json").read_text())["name"] == "\ud800"
    assert all("\x1b" not in (tmp_path / f"r.{ending}").read_text() for ending in ENDINGS)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", '"=1'])
def test_text_is_no_formula_in_a_spreadsheet(text):
    (row,) = csv.DictReader(io.StringIO(render(document(check(name=text, value=-1.5)), "spreadsheet")))
    assert (row["name"], row["value"]) == (f"'{text}", "-1.5")
    assert spreadsheet_cell(f"a;{text}") == f"a;'{text}"


def junit(document):
    root = ElementTree.fromstring(render(document, "junit"))
    return root.attrib, [(case.get("name"), *(child.tag for child in case)) for case in root.iter("testcase")]


def test_junit_has_a_case_for_each_check():
    checks = [check(name="a"), check(name="a", severity="warn"), check(name="b", status="error")]
    counts, cases = junit(document(*checks, check(name="c", status="empty"), status="error"))
    assert cases == [("a", "failure"), ("a (2)", "system-out"), ("b", "error"), ("c", "failure")]
    assert counts == {"name": "rowcall", "tests": "4", "failures": "2", "errors": "1"}


@pytest.mark.parametrize(
    "run",
    [
        document(check(severity="warn"), status="fail"),
        document(check(status="pass"), status="error", message="cannot write x"),
        document(check(status="empty", severity="warn"), status="fail", message="no data", column_count=None),
        document(status="error", message="a broken suite", column_count=None),
        document(status="error", metrics=[{"name": "m", "kind": "min", "columns": [], "value": None, "error": "no"}]),
    ],
)
def test_junit_never_passes_a_run_that_did_not(run):
    counts, _ = junit(run)
    assert int(counts["failures" if run["status"] == "fail" else "errors"]) == 1


def test_a_notebook_is_valid_and_running_it_gives_its_outputs():
    notebook = nbformat.reads(render(full(AWKWARD), "notebook"), as_version=4)
    nbformat.validate(notebook)
    heading, opening, *sections = notebook.cells
    assert heading.source.startswith("# ✗ Failed")
    names = {}
    exec(opening.source, names)
    assert names["result"] == full(AWKWARD)
    assert len(sections) == 5
    assert all(eval(cell.source, names)._repr_mimebundle_() == cell.outputs[0].data for cell in sections)


def test_a_summary_puts_the_worst_run_first(orders):
    (orders.folder / "fine.yaml").write_text("data: in\nchecks: [not_null: id]")
    (orders.folder / "broken.yaml").write_text("checks: [not_nul: id]")
    assert orders("check", "fine.yaml", "orders.yaml", "broken.yaml", *ALL).status == 2
    assert re.findall(r"(?m)^\| (\w+) \| . ", (orders.folder / "r.md").read_text())[:3] == ["broken", "orders", "fine"]
    suites = ElementTree.parse(orders.folder / "r.xml").iter("testsuite")
    assert [(s.get("failures"), s.get("errors")) for s in suites] == [("0", "0"), ("1", "0"), ("0", "1")]


def test_an_unreadable_source_is_reported_once(orders):
    assert orders("check", "orders.yaml", "--data", "gone.csv", *ALL).status == 2
    assert (orders.folder / "r.md").read_text().count("there is no data at gone.csv") == 1


@pytest.mark.parametrize("hidden", [["--private", "secret,number"], ["--no-values"]])
def test_private_values_are_in_no_report(cli, hidden):
    (cli.folder / "a.csv").write_text("id,secret,number\n1,MARKER1,987654\n1,MARKER1,987654\n3,MARKER2,1\nMARKER3\n")
    (cli.folder / "s.yaml").write_text("""
        data: a.csv
        checks:
          - schema: {columns: {id: integer, secret: integer, number: integer}}
          - primary_key: [id, secret]
          - in_set: {column: secret, values: [a]}
          - max: {column: number, at_most: 5}
          - mean: {column: secret, at_most: 5}
          - row_count: {at_most: 0, by: secret}
          - any_of: [{in_range: {column: number, at_most: 5}}, {unique: secret}]
          - sql: {query: select max(secret) from dataset, equals: a}
        metrics: [{histogram: secret}, {max: number}]""")
    assert "MARKER" in cli("check", "s.yaml").output
    ran = cli("check", "s.yaml", *hidden, *ALL)
    for text in (ran.output, *((cli.folder / f"r.{ending}").read_text() for ending in ENDINGS)):
        assert "in_set" in text
        assert not re.search("MARKER|987,?654", text)


def test_personal_data_is_masked_in_a_notebook():
    shown = rc.check(pa.table({"to": ["marker@example.com"]}), rc.in_set("to", values=["x"]))._repr_html_()
    assert "marker" not in shown
    assert "Stars hide" in shown


def test_styles_do_not_leak_into_a_notebook():
    (styles,) = re.findall(r"(?s)<style>(.*?)</style>", rc.check(pa.table({"a": [1]}), rc.not_null("a"))._repr_html_())
    rules = re.findall(r"([^{}]+)\{", re.sub(r"(?s)/\*.*?\*/", "", styles))
    assert all(part.strip().startswith((".rowcall", "@media")) for rule in rules for part in rule.split(","))


@pytest.mark.parametrize("file", ["in/orders.csv", "in/new.csv", "in/deeper/r.html", "orders.yaml/r.md", "rows.csv"])
def test_a_report_that_cannot_be_written_stops_no_other(orders, file):
    ran = orders("check", "orders.yaml", "--report", file, "--report", "in/_r.html", "--clean-rows", "rows.csv")
    assert (ran.status, f"cannot write {file}" in ran.err) == (2, True)
    assert sorted(path.name for path in (orders.folder / "in").iterdir()) == ["_r.html", "orders.csv"]
    assert (orders.folder / "rows.csv").read_text() == "id,amount\n1,5\n"


@pytest.mark.parametrize(("file", "allowed"), [("in/r.html", True), ("in/r.csv", False), ("in/a/r.csv", True)])
def test_a_report_may_lie_beside_a_glob_but_not_match_it(orders, file, allowed):
    assert orders("check", "orders.yaml", "--data", "in/*.csv", "--report", file).status == (1 if allowed else 2)
    assert (orders.folder / file).exists() == allowed


def test_an_unknown_ending_is_refused(orders):
    ran = orders("check", "orders.yaml", "--report", "r.pdf")
    assert (ran.status, ran.out, "ends in .html" in ran.err) == (2, "", True)
    with pytest.raises(RowcallError, match=r"r\.pdf"):
        rc.check("orders.yaml").report("r.pdf", "r.md")
    assert (orders.folder / "r.md").exists()


def test_a_report_loads_no_heavy_library():
    modules = ", ".join(f"rowcall.outputs.{name}" for name in ("reports", "formats.notebook", "pages.check"))
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"jinja2", "nbformat", "numpy", "pyarrow", "rich"} & set(loaded)
