"""A segment's `where` can be pasted into a check, and then gives exactly its `rows` and `failed`."""

import random
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot.dialects.spark import Spark

import rowcall as rc
from rowcall.engines.duckdb.translator.translate import translate_predicate
from rowcall.plan.types import BIGINT
from rowcall.sparksql.quoting import column_name

ODD_NAMES = ["order", "Null", "a b", " a", "a.b", "a[]", "`", 'say "x"', "it's", "1", "größe", "a--", "/*", "date", "%"]
ODD_TEXTS = [
    "",
    " ",
    "it's",
    '"',
    "\\",
    "\\%",
    "a\nb",
    "\0",
    "${HOME}",
    "a and b",
    "007",
    "é",
    "😀",
    "\U000e0001",
    "null",
]
TYPES = {
    pa.string(): st.sampled_from(ODD_TEXTS) | st.text(max_size=4),
    pa.bool_(): st.booleans(),
    pa.int8(): st.integers(-128, 127),
    pa.int64(): st.integers(-(2**63), 2**63 - 1),
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.float32(): st.floats(width=32),
    pa.float64(): st.floats(),
    pa.decimal128(5, 2): st.decimals("-999.99", "999.99", places=2),
    pa.decimal128(38, 10): st.integers(1 - 10**38, 10**38 - 1).map(lambda units: Decimal(f"{units}e-10")),
    pa.date32(): st.dates(),
    pa.timestamp("us"): st.datetimes(),
    pa.timestamp("us", "Asia/Tokyo"): st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)),
}


@st.composite
def columns(draw):
    type = draw(st.sampled_from(list(TYPES)))
    values = sorted(draw(st.lists(TYPES[type], min_size=2, max_size=6, unique=True)))
    return draw(st.sampled_from(ODD_NAMES) | st.text(min_size=1, max_size=3)), type, [*values, None]


def table_of(described, seed):
    """Rows fail where each column has one of a few neighbouring values."""
    chance, arrays, fails = random.Random(seed), {}, [True] * 400
    for name, type, values in described:
        picks, first = [chance.randrange(len(values)) for _ in fails], chance.randrange(len(values))
        last = first + chance.randrange(len(values) - 1) * (type != pa.string())
        fails = [so_far and first <= pick <= last for so_far, pick in zip(fails, picks, strict=True)]
        arrays[name] = pa.array([values[pick] for pick in picks], type)
    return pa.table(arrays | {"checked": [None if chance.random() < 0.05 else -int(bad) for bad in fails]})


def assert_exact(source, **options):
    """Returns the segments."""
    segments = getattr(rc.check(source, [rc.in_range("checked", at_least=0)], **options).checks[0], "segments", [])
    items = [{"in_range": {"column": "checked", "at_least": 0, "where": each["where"]}} for each in segments]
    if items:
        suite = source.with_suffix(".yaml")
        suite.write_text(yaml.safe_dump({"checks": items}))
        pasted = rc.check(source, suite, no_segments=True, **options).checks[: len(items)]
        assert [each.message for each in pasted if each.status == "error"] == []
        counts = [(each.tested + each.skipped, each.failed) for each in pasted]
        assert counts == [(each["rows"], each["failed"]) for each in segments]
    return segments


@settings(max_examples=80)
@given(st.lists(columns(), min_size=1, max_size=2, unique_by=lambda column: column[0]), st.integers(0, 99))
def test_any_segment_can_be_pasted(tmp_path_factory, described, seed):
    file = tmp_path_factory.mktemp("where") / "t.parquet"
    pq.write_table(table_of(described, seed), file)
    assert_exact(file)


ODD_COLUMNS = [
    ("order", pa.string(), ["it's \\ ${HOME}\n\0😀", "b"]),
    ("a `b`.c", pa.float32(), [0.1, 0.7, 1e30, float("nan"), float("inf")]),
    (" Null", pa.float64(), [-0.1 - 0.2, 1e-320, 1 / 3, 2 / 3]),
    ("größe", pa.decimal128(38, 10), [Decimal("-1e27"), Decimal("1e-10"), Decimal("2e-10"), Decimal("9e27")]),
    ("date", pa.date32(), [date(1, 1, 1), date(2026, 3, 1), date(2026, 3, 2), date(9999, 12, 31)]),
    ("1", pa.timestamp("us"), [datetime(2026, 3, 1, 2, 30, 0, n) for n in range(4)]),
    ("end", pa.int64(), [-(2**63), -5, 0, 2**63 - 1]),
]


@pytest.mark.parametrize("first", range(0, len(ODD_COLUMNS), 2))
def test_odd_names_and_values_on_every_engine(engine, first, tmp_path):
    pq.write_table(table_of(ODD_COLUMNS[first : first + 2], 5), tmp_path / "t.parquet")
    assert assert_exact(tmp_path / "t.parquet", engine=engine)


@pytest.mark.parametrize(
    ("values", "found"),
    [
        (["007", "07", "7"], 1),
        (["1.50", "1.5", "2.25", "NA"], 1),
        (["25/03/2026", "26/03/2026", "01/04/2026"], 1),
        (["true", "false"], 1),
        (["03/04/2026", "04/04/2026"], 0),  # SQL refuses dates whose order is in doubt
        (["1", "1.0", *map(str, range(2, 40)), "oops"], 0),  # SQL would take "1" and "1.0" for the same
    ],
)
def test_text_files_have_the_types_that_a_check_sees(values, found, tmp_path):
    picks = [values[0] if n % 3 == 0 else values[n % len(values)] for n in range(300)]
    table = pa.table({"x": picks, "checked": [-int(pick == values[0]) for pick in picks]})
    pyarrow.csv.write_csv(table, tmp_path / "t.csv")
    assert len(assert_exact(tmp_path / "t.csv")) == found


@pytest.mark.parametrize(("late", "found"), [("oops", []), ("1.5", ["x = 1"]), ("NA", ["x = 1"])])
def test_a_guessed_type_is_confirmed_before_a_count(late, found, tmp_path):
    picks = [*(str(n % 10) for n in range(3000)), late]
    lines = (f"{pick},{-int(pick == '1')}\n" for pick in picks)
    (tmp_path / "t.csv").write_text("x,checked\n" + "".join(lines))
    assert [each["where"].removesuffix(".0") for each in assert_exact(tmp_path / "t.csv")] == found


def test_json_that_mixes_numbers_and_words(tmp_path):
    picks = [["1", "1.0", "2", "3", "1", "5", "6", "7", "8", '"oops"'][n % 10] for n in range(300)]
    (tmp_path / "t.jsonl").write_text("".join(f'{{"x": {pick}, "checked": {-int(pick == "1")}}}\n' for pick in picks))
    assert assert_exact(tmp_path / "t.jsonl") == []


def test_every_keyword_can_name_a_column():
    words = {word.lower() for keyword in Spark.Tokenizer.KEYWORDS for word in keyword.split() if word.isidentifier()}
    for word in words:
        sql = f"{column_name(word)} between 1 and 2 and {column_name(word)} is not null and {column_name(word)} = -1"
        assert translate_predicate(sql, {"dataset": ((word, BIGINT),)}, datetime.now()).columns == {word}
