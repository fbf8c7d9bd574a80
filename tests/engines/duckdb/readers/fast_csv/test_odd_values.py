"""The cheaper SQL for a column with odd values gives what the SQL of type inference gives."""

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rowcall.engines.duckdb.readers.fast_csv import convert, odd_values
from rowcall.plan.query import numbered, prepare_and_select
from rowcall.plan.subqueries import ONCE, stored
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT, DATE, DOUBLE, INT, TEXT, decimal
from rowcall.sources.text.type_inference.value_classes import is_marker_or_error, is_null_word
from tests.engines.duckdb.readers.fast_csv.test_blocks import TEXTS, block_of  # noqa: F401
from tests.sources.reading import new_engine

USUAL = ["", "0", "-0", "-0.00", "0.123", "1.234", "-12.345", "1234.567", "-7", "007", "1e3", "oops", "NA", "NULL"]


@pytest.mark.parametrize("type", [INT, BIGINT, decimal(9, 2), decimal(18, 10), DOUBLE, DATE], ids=str)
def test_each_replacement_agrees_with_its_original(block_of, type):  # noqa: F811
    text, plain = stored(0, TEXT), ONCE(stored(1, type))
    parts = [ONCE(text.cast(each)) for each in (type, decimal(38, 12))]
    pairs = odd_values.replacements(text, plain, [is_marker_or_error(text), is_null_word(text)], parts)

    @settings(max_examples=3, deadline=None)
    @given(st.lists(TEXTS[type], min_size=40))
    def law(texts):
        block, odd = block_of("\n".join(f"k,{each}" for each in [*texts, *USUAL]), 2), set()
        arrays = [convert.to_arrow(block, [1], each, odd)[0] for each in (TEXT, type)]
        table = Table(engine, engine.register(pa.table(arrays, ["a", "b"])), [("a", TEXT), ("b", type)])
        wanted, got = (engine.fetch(prepare_and_select(table, numbered("v", each))) for each in (pairs, pairs.values()))
        assert (repr(got), odd) == (repr(wanted), {1})

    with new_engine() as engine:
        law()
