"""On random tables and suites, a server gives the embedded engine's answers."""

import os

import pyarrow as pa
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from rowcall.plan.pushdown import offer, row_stores
from tests.dialects.answers import same_as_copy
from tests.laws.tables import suites, tables

# What collations take for equal, or put in another order.
LOOKALIKES = ["a", "A", "a ", "á", "", " ", "b", "B", "ß", "ss", "k1", "K1", "north", "North", "north ", "a\n"]


def test_random_suites(server, shortcuts_taken, monkeypatch):
    monkeypatch.setattr(row_stores, "FIRST_ROWS", 8)  # so that the queries for large tables run too
    has_nan = "nan" not in server.member.lacks

    @settings(max_examples=int(os.environ.get("ROWCALL_EXAMPLES", server.member.examples)), phases=[Phase.generate])
    @given(tables(richer=has_nan), suites(richer=False), st.data())
    def law(table, suite, data):
        for name in ("word", "shop"):
            values = [data.draw(st.just(value) | st.sampled_from(LOOKALIKES)) for value in table[name].to_pylist()]
            table = table.set_column(table.column_names.index(name), name, pa.array(values, pa.string()))
        result = same_as_copy(server.load(table.drop_columns(["items"] if has_nan else [])), suite)
        assert result.status != "error" or "boolean" in server.member.lacks, result

    law()
    assert shortcuts_taken[offer.scanned_by_server] and shortcuts_taken[offer.counted_by_server]
