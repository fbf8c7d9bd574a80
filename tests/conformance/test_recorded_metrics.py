import pytest

import rowcall as rc
from tests.conformance.case import same
from tests.conformance.recorded import TABLES, recorded


@pytest.mark.parametrize("table", TABLES)
def test_metrics_equal_the_recorded_answers(table, engine):
    data, lines = recorded(table)
    questions = [line["rowcall"] for line in lines if "rowcall" in line]
    result = rc.measure(data, [question["metric"] for question in questions], engine=engine, show_values=True)
    answers = result.to_dict()["metrics"]
    assert [(q, a) for q, a in zip(questions, answers, strict=True) if not is_right(q, a)] == []


def is_right(question, answer):
    value = answer["value"]
    if "error" in answer:
        return False
    if "between" in question and value is not None:
        return question["between"][0] <= float(value) <= question["between"][1]
    return same(value, question["value"]) or (question["value"] == "NaN" and value is None)
