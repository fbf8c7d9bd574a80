import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.kinds.core.privacy import personal_sort

SECRETS = pa.table(
    {
        "id": [1, 2, 3],
        "word": ["CANARY", "CANARY", "x"],
        "pin": [731904, 0, 0],
        "person": [{"pin": 731904, "age": 1}] * 3,
    }
)
TELLING = [
    rc.primary_key("word"),
    rc.in_range("id", below=0),
    rc.in_set("word", ["CANARY"]),
    rc.unique_rows(),
    rc.unique("person"),
    rc.satisfies("pin < id"),
    rc.sum("word", above=0),
    *(kind("pin", below=-1) for kind in (rc.max, rc.sum, rc.spread)),
    rc.median("person.pin", below=-1),
    rc.mean("pin", below=-1, by="id"),
    rc.row_count(below=0, by="word"),
    rc.not_null("id", by="word"),
    rc.sql("select word from dataset", equals="y"),
    rc.sql("select max(pin) from (select * from dataset)", equals=1),
    rc.any_of(rc.max("pin", below=-1), rc.unique("word")),
]


@pytest.mark.parametrize(
    "options",
    [{"private": ["WORD", "pin", "person.pin"]}, {"no_values": True, "show_values": True}, {"private": "wrod"}],
    ids=str,
)
def test_private_values_appear_nowhere(options, tmp_path):
    result = rc.check(SECRETS, TELLING, metrics=[rc.histogram("word")], history=tmp_path, **options)
    assert result.status == "fail"
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.json"))
    for output in (result.to_json(), result.text(1000), repr(result.checks), stored):
        assert "CANARY" not in output
        assert "731904" not in output.replace(",", "")


def test_those_checks_do_tell_when_nothing_is_private():
    results = rc.check(SECRETS, TELLING).checks
    silent = [
        each.name for each in results if "CANARY" not in str(each.to_dict()) and "731904" not in str(each.to_dict())
    ]
    assert silent == ["unique_rows"]


def test_counts_and_means_of_private_columns_are_shown():
    metrics = [rc.mean("pin"), rc.distinct_count("word"), rc.sql("select count(distinct word) from dataset")]
    assert [each.value for each in rc.measure(SECRETS, metrics, no_values=True).metrics] == [243968, 2, 2]


def test_a_column_that_looks_personal_is_masked_even_where_a_value_does_not():
    table = pa.table({"contact": ["a@example.com", "b@example.com", "sam at example.com"], "n": [1, 2, 3]})
    checks = [rc.has_format("contact", "email"), rc.mean("n", below=0, by="contact")]
    masked = rc.check(table, checks, metrics=rc.histogram("contact"))
    assert masked.checks[0].examples == ["*** ** *******.***"]
    assert "example.com" not in masked.to_json()
    assert rc.check(table, checks, show_values=True).checks[0].examples == ["sam at example.com"]


@pytest.mark.parametrize(
    ("value", "sort"),
    [
        ("write to a.b@example.org today", "email"),
        ("+1 (202) 555-0101", "phone number"),
        ("202-555-0101", "phone number"),
        ("020 7946 0018", "phone number"),
        ("4111-1111-1111-1111", "card number"),
        (4111111111111111, "card number"),
        ("123-45-6789", "social security number"),
        *((value, None) for value in ["2026-01-31", "10.0.0.1", 1767225600000, "12345-6789", "3.14159265", "a@b"]),
    ],
)
def test_what_looks_personal(value, sort):
    assert personal_sort(value) == sort
