import random
import subprocess
import sys

import duckdb
import pytest

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.translator.regex import matches_sql
from tests.engines.duckdb.translator.generate import noise, regex

CONNECTION = duckdb.connect()


def matches(text, pattern, whole):
    return CONNECTION.execute(
        f"SELECT {matches_sql('t', pattern, whole)} FROM (SELECT ?::VARCHAR AS t)", [text]
    ).fetchall()[0][0]


@pytest.mark.parametrize(
    ("pattern", "text", "whole", "partial"),
    [
        (r"^\d+$", "12", True, True),
        (r"^\d+$", "12\n", False, True),
        (r"\d", "12", False, True),
        (r"a|ab", "ab", True, True),
        (r"a.b", "a\u2028b", False, False),
        (r"\s", "\x0b", True, True),
        (r"(?i)k", "\u212a", False, False),
        (r"\r$", "a\r\n", False, False),
        (r"(?!test)\w+", "tester", False, None),
        (r"^(?=.*\d)(?!.*x)\w{3}", "ab1", True, True),
        (r"^(?=.*\d)(?!.*x)\w{3}", "ax1", False, False),
        (r"it's", "it's", True, True),
    ],
)
def test_has_javas_meaning(pattern, text, whole, partial):
    assert matches(text, pattern, True) is whole
    assert partial is None or matches(text, pattern, False) is partial
    assert matches(None, pattern, True) is None


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (r"(ab)\1", "back-reference"),
        (r"a(?=b)c", "lookahead"),
        (r"a(?<!b)c", "lookbehind"),
        (r"a*+", "possessive"),
        (r"(?P<x>a)", "named group is written"),
        (r"[a", "never closed"),
        (r"a)", "closes nothing"),
        (r"[z-a]", "backwards"),
        (r"\q", "no such escape"),
        (r"(a{100}){100}", "more than 1,000 times"),
        ("(" * 60 + ")" * 60, "50 groups deep"),
        pytest.param("a" * 20_001, "the limit is 20,000", id="long"),
    ],
)
def test_names_what_it_turns_down(pattern, message):
    with pytest.raises(CheckError, match=message):
        matches_sql("v", pattern, whole=False)


def test_a_word_boundary_stops_at_letters_that_re2_does_not_know():
    assert matches("a b", r"a\b.*", True)
    with pytest.raises(duckdb.InvalidInputException, match="--engine spark"):
        matches("aé", r"a\b.*", True)


def test_random_patterns_run_or_get_a_message():
    generator, ran = random.Random(3), 0
    for _ in range(400):
        for pattern in (regex(generator), noise(generator, "ab01,^$.*+?|()[]{}\\&-<=!:pQExu'é\0")):
            try:
                ran += isinstance(matches("ab 1\n", pattern, generator.random() < 0.5), bool)
            except CheckError:
                continue
    assert ran > 300


def test_needs_no_sql_parser():
    code = "import sys, rowcall.engines.duckdb.translator.regex; sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
