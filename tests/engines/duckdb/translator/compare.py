"""Holds one translated query against Spark's recorded answer."""

import duckdb

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.errors import rowcall_error
from rowcall.engines.duckdb.translator.types import spark_type, sql_type
from rowcall.sparksql.errors import OVERFLOW
from tests.engines.duckdb.translator.harness import plain, recorded_engine, same

POINTER = "--engine spark"
OVERFLOWS = "(overflow)"


class Refused(Exception):
    pass


def differences(case, answer):
    """What differs from Spark, and how many single values were refused. Raises Refused if the query is."""
    engine = recorded_engine()
    try:
        translation = engine.translate(case.sql)
    except CheckError as error:
        raise Refused(str(error)) from None
    if "error" in answer:
        try:
            engine.connection.execute(translation.sql).fetchall()
        except duckdb.Error as error:
            raise Refused(str(rowcall_error(error, translation.sql))) from None
        return [f"Spark fails with {answer['error']}"], 0
    types = ",".join(spark_type(of) for _, of in translation.fields)
    found = [] if types == answer["type"] else [f"the type is {types}, not {answer['type']}"]
    try:
        ours = _values(translation)
    except duckdb.InvalidInputException as error:
        if OVERFLOW in str(error) and answer["values"] == [OVERFLOWS]:
            return found, 0
        assert POINTER in str(error) or OVERFLOW in str(error), error
        if not case.source.endswith(("order by n", "order by row_no")) or "(select " in case.text:
            raise Refused(str(error)) from None
        ours = _one_by_one(case, len(answer["values"]))
    except duckdb.Error as error:
        raise Refused(str(rowcall_error(error, translation.sql))) from None
    if len(ours) != len(answer["values"]):
        return [f"{len(ours)} rows, not {len(answer['values'])}"], 0
    pairs = enumerate(zip(ours, answer["values"], strict=True))
    found += [f"row {i}: {a!r}, not {b!r}" for i, (a, b) in pairs if a is not Refused and not same(a, b)]
    return found, ours.count(Refused)


def _values(translation):
    connection = recorded_engine().connection
    result = connection.execute(translation.sql)
    held = [str(column[1]) for column in result.description]
    rows = result.fetchall()
    for (_, of), actual in zip(translation.fields, held, strict=True):
        assert of.is_nested or of.kind == "null" or actual == sql_type(of), f"DuckDB holds {actual}, not {sql_type(of)}"
    return [plain(row[0] if len(row) == 1 else row) for row in rows]


def _one_by_one(case, count):
    """Each row's value, or Refused or OVERFLOWS, for an expression that stops at some values."""
    engine = recorded_engine()
    table, key = case.source.removeprefix("from ").split(" order by ")
    sql = engine.translate(case.sql).sql

    def between(low, high):
        some = f'FROM main."{table}" WHERE {key} - {int(key == "row_no")} BETWEEN {low} AND {high}'
        try:
            rows = engine.connection.execute(f'WITH "{table}" AS MATERIALIZED ({some}) {sql}').fetchall()
        except duckdb.InvalidInputException as error:
            assert POINTER in str(error) or OVERFLOW in str(error), error
            middle, stopped = (low + high) // 2, OVERFLOWS if OVERFLOW in str(error) else Refused
            return [stopped] if low == high else between(low, middle) + between(middle + 1, high)
        return [plain(row[0]) for row in rows]

    return between(0, count // 2) + between(count // 2 + 1, count - 1)
