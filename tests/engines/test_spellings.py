"""Functions are declared where they are used, and spelt in each engine's table."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import rowcall as rc
from rowcall.engines.duckdb.dialect import DIALECT as DUCKDB
from rowcall.engines.spark.dialect import DIALECT as SPARK
from rowcall.plan import functions as fn
from rowcall.plan.dialect import STANDARD, Declined, Dialect
from rowcall.plan.expr import name
from rowcall.plan.subqueries import LOOKUPS, USER_SQL
from rowcall.plan.types import DOUBLE

SOURCE = Path(rc.__file__).parent
X = name("x", DOUBLE)


@pytest.fixture(scope="module")
def declarations():
    """Each call of `Function` outside the engines, with its file."""
    texts = {path.relative_to(SOURCE): path.read_text() for path in SOURCE.rglob("*.py")}
    return [
        (path, node)
        for path, text in texts.items()
        if path.parts[0] != "engines" and "Function(" in text
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("Function", "expr.Function")
    ]


def test_a_declaration_has_no_sql(declarations):
    with_sql = [
        f"{path}:{call.lineno}"
        for path, call in declarations
        if len(call.args) != 2 or any(keyword.arg != "costly" for keyword in call.keywords)
    ]
    assert with_sql == []


def test_names_are_unique(declarations):
    counts = Counter(call.args[0].value for _, call in declarations)
    assert [function for function, count in counts.items() if count > 1] == []


@pytest.mark.parametrize("dialect", [DUCKDB, SPARK], ids=lambda dialect: dialect.name)
def test_an_engine_spells_every_function_and_nothing_else(declarations, dialect):
    replaced_by_queries = {function.name for function in (*LOOKUPS, USER_SQL)}
    declared = {call.args[0].value for _, call in declarations} - replaced_by_queries
    # Only DuckDB compares checksums with a server's.
    of_digests = {call.args[0].value for path, call in declarations if path.name == "digests.py"} - {"row_hash"}
    assert set(dialect.spellings) == (declared if dialect is DUCKDB else declared - of_digests)


class Standard(Dialect):
    name, spellings = "standard", STANDARD
    quote, string, type_name = DUCKDB.quote, DUCKDB.string, DUCKDB.type_name


def test_a_new_dialect_has_standard_sql():
    assert Standard().sql(fn.count_if((X > 1) | X.is_null())) == "count(CASE WHEN ((x > 1) OR (x IS NULL)) THEN 1 END)"


@pytest.mark.parametrize("expr", [fn.is_nan(X), X / 2, X.cast(rc.TEXT), fn.total(X)], ids=repr)
def test_it_declines_an_expression_if_any_part_has_no_spelling(expr):
    with pytest.raises(Declined, match="does not run on the standard engine"):
        Standard().sql(~expr.is_null())


def test_a_users_function_brings_its_own_sql():
    everywhere = rc.Function("ln", None, "log({0})", spark="log1p({0} - 1)")(X)
    assert [each.sql(everywhere) for each in (DUCKDB, SPARK)] == ["log(x)", "log1p(x - 1)"]
    assert repr(everywhere) == "ln (log({0}); spark: log1p({0} - 1)):float(name:float('x'))"  # as states store it
    with pytest.raises(Declined):
        SPARK.sql(rc.Function("ln", None, duckdb="ln({0})")(X))
