"""The conformance tests of the kinds, with each table also loaded into each server."""

import inspect

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from tests.conformance import test_kinds
from tests.dialects.answers import same_as_copy

TESTS = [
    test
    for name, test in vars(test_kinds).items()
    if name.startswith("test_") and list(inspect.signature(test).parameters) == ["check"]
    if name != "test_kinds_of_ones_own"  # a kind can be defined only once
]


@pytest.mark.parametrize("test", TESTS, ids=lambda test: test.__name__.removeprefix("test_"))
def test_kinds_give_the_embedded_answers(server, test, tmp_path):
    """A column that the server cannot store is left out, so its checks are in error either way."""

    def check(columns, *checks, **options):
        table = pa.table(columns)
        if held := [name for name in table.column_names if server.holds(table[name])]:
            same_as_copy(server.load(table.select(held)), checks, **options)
        pq.write_table(table, tmp_path / "t.parquet")
        result = rc.check(tmp_path / "t.parquet", checks, **options)
        return result.checks + result.metrics

    test(check)
