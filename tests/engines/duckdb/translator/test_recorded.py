"""Every recorded query gives Spark's type and answer (or its correction), or is refused where its file says so."""

import json
import re
from decimal import Decimal

import duckdb
import pytest

from rowcall.engines.duckdb.translator.functions.catalog import FUNCTIONS
from rowcall.sparksql.errors import OVERFLOW
from tests.engines.duckdb.translator.compare import OVERFLOWS, POINTER, Refused, differences
from tests.engines.duckdb.translator.harness import HERE, recorded_engine
from tests.engines.duckdb.translator.record import cases, true_answers

ANSWERS = true_answers()
CASES = list(cases())


def faults(case):
    answer = ANSWERS[case.sql]
    try:
        found, refused_values = differences(case, answer)
    except Refused as refusal:
        return [] if "error" in answer or (case.refused and POINTER in str(refusal)) else [f"refused: {refusal}"]
    if refused_values * 2 > len(answer.get("values", ())):
        found.append(f"{refused_values} values are refused")
    return found + ["it is no longer refused"] * case.refused


@pytest.mark.parametrize("topic", sorted({case.topic for case in CASES}))
def test_gives_sparks_answer(topic):
    assert {case.sql: found for case in CASES if case.topic == topic and (found := faults(case))} == {}


def test_every_function_has_been_held_against_spark():
    answered = " ".join(case.text for case in CASES if not case.refused and "values" in ANSWERS[case.sql])
    words = set(re.findall(r"\w+(?=\()|\bdiv\b|\brlike\b", answered.lower()))
    assert {name for name in FUNCTIONS if name[0].isalpha()} - words == set()


def test_reference_queries():
    for line in (HERE / "reference.jsonl").read_text(encoding="utf-8").strip().split("\n"):
        query = json.loads(line)
        try:
            [(value,)] = recorded_engine().rows(query["sql"])
        except duckdb.InvalidInputException as error:
            value = OVERFLOWS if OVERFLOW in str(error) else error
        if isinstance(value, float | Decimal):
            assert float(value) == pytest.approx(float(query["value"]), rel=1e-12, nan_ok=True), query["sql"]
        else:
            assert value == query["value"], query["sql"]
