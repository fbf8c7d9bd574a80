"""Random conditions in and around the common core of Spark SQL give the embedded engine's answers."""

import os
import random

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.plan.shortcuts import Shortcut
from tests.dialects.answers import same_as_copy
from tests.dialects.conftest import SERVERS
from tests.dialects.test_in_server import HARD

UNWATCHED = Shortcut.attempt  # see `shortcuts_taken`
# For each sort of value, its forms. A capital in braces stands for any value of another sort.
GRAMMAR = {
    "N": (
        ["id", "n", "price", "x", "big", "2", "-1", "0", "0.10", "12.3", "1e-1", "3000000000", "null"],
        ["({N} + {N})", "({N} - {N})", "({N} * {N})", "({N} / {N})", "({N} % {N})", "(-({N}))", "abs({N})",
         "length({T})", "coalesce({N}, {N})", "nullif({N}, {N})", "if({B}, {N}, {N})", "case when {B} then {N} end"],
    ),
    "T": (
        ["word", "code", "'a'", "'A'", "''", "'a '", "'it''s'", "'á😀'"],
        ["trim({T})", "lower({T})", "upper({T})", "({T} || {T})", "substring({T}, 2)", "substr({T}, 1, 1)",
         "coalesce({T}, {T})", "case {T} when {T} then {T} else {T} end"],
    ),
    "D": (
        ["day", "at", "date '2026-01-05'", "timestamp '2026-01-02 23:59:59.999999'", "(current_date - 27)"],
        ["to_date({D})", "cast({D} as timestamp)", "coalesce({D}, {D})"],
    ),
    "B": (
        ["n > 0", "word = 'a'", "day < '2026-01-09'", "at >= '2026-01-03'"],
        ["{N} < {N}", "{N} = {N}", "{N} <=> {N}", "{T} <= {T}", "{T} <> {T}", "{D} > {D}", "{D} = {D}",
         "{N} between {N} and {N}", "{N} in ({N}, {N})", "{T} not in ({T}, {T})", "{T} like 'a%'", "{T} ilike '_B%'",
         "{N} is null", "({B}) is not false", "({B} and {B})", "({B} or {B})", "not ({B})", "contains({T}, '_')"],
    ),
}  # fmt: skip


def written(sort, depth, chance):
    form = chance.choice(GRAMMAR[sort][depth > 0 and (sort == "B" or chance.random() < 0.5)])
    first, *rest = form.split("{")
    return first + "".join(written(part[0], depth - 1, chance) + part[2:] for part in rest)


# The servers that take a second or more for each query are left out.
QUICK = [member for member in SERVERS if not {"heavy", "spark"} & {mark.name for mark in member.marks}]


@pytest.mark.parametrize("server", [pytest.param(m, marks=m.marks, id=m.fixture) for m in QUICK], indirect=True)
def test_random_conditions(server, monkeypatch):
    """A server may fail where the embedded engine has an answer, as by working out a branch that no row takes."""
    monkeypatch.setattr(Shortcut, "attempt", UNWATCHED)
    table, chance = pa.table(HARD), random.Random(1)
    url = server.load(table.select(["id", "n", "price", "x", "big", "word", "code", "day", "at"]), "hard")
    count = 10 * int(os.environ.get("ROWCALL_EXAMPLES", server.member.examples))
    checks = [rc.satisfies(written("B", chance.randint(1, 3), chance), name=str(n)) for n in range(count)]
    result = same_as_copy(url, checks, no_segments=True, no_values=True)
    assert sum(each.status != "error" for each in result.checks) > count / 2
