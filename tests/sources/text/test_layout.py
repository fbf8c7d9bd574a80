import re
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from rowcall.base.errors import SourceError
from rowcall.sources.source import Source
from rowcall.sources.text.formats import spelling_of
from rowcall.sources.text.layout import layout_of, sample_rows

PIECES = [
    "a",
    "b c",
    "1",
    "2,5",
    ",",
    ";",
    "\t",
    '"',
    "'",
    "\\",
    " ",
    "\n",
    "\n",
    "\r\n",
    "\r",
    "sep=;",
    "#",
    "\ufeff",
    "é",
]
OPTIONS = [
    {},
    {"header": False},
    {"column_names": ("a", "b")},
    {"quote": "'"},
    {"quote": "", "escape": "\\"},
    {"delimiter": ";;"},
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(OPTIONS))
def test_any_text_has_a_layout_or_a_message(pieces, options):
    head = "".join(pieces).encode()
    with suppress(SourceError):
        layout = layout_of(Source(**options), "t.csv", head)
        assert all(layout.names) and len(set(layout.names)) == len(layout.names) > 0
        assert 0 <= layout.start <= len(head)
        assert {len(row) for row in sample_rows(layout, head, 10)} <= {len(layout.names)}


@settings(max_examples=200)
@given(st.text("%YymMdHS'-/.([\\ T", max_size=8), st.sampled_from(["", "%Y%m", "yyyyMM"]))
def test_any_date_format_is_a_pattern_or_a_message(rest, start):
    with suppress(SourceError):
        assert re.compile(spelling_of(start + rest).pattern(["year", "month"])).groups == 2
