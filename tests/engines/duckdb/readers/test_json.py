import gzip
import json
import re
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rowcall.base.errors import SourceError
from rowcall.engines.duckdb.readers import json as reader
from rowcall.sources import storage
from rowcall.sources.source import Source
from rowcall.sources.text import limits
from rowcall.sources.text.json import block_search, file, known_records
from rowcall.sources.text.json.structure import MergedStructure
from tests.conformance.case import Case
from tests.conformance.meanings import PASS, fails
from tests.sources.reading import new_engine, read, settled, write

RECORDS = [{"n": 1, "s": "Köln"}, {"s": "", "n": 2}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
        LINES.replace("\n", "\r"),
        "  " + LINES.replace("\n", " \n\t"),
        json.dumps(RECORDS),
        "\ufeff" + json.dumps(RECORDS, indent=2),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        gzip.compress(LINES.encode(), mtime=0),
        LINES.encode("utf-16"),
    ],
    ids=lambda content: repr(content)[:30],
)
@pytest.mark.parametrize("block", [3, 2**20])
def test_forms(tmp_path, monkeypatch, content, block):
    monkeypatch.setattr(file, "_BLOCK", block)
    seen = read(write(tmp_path / "t.json", content))
    assert (seen.columns, seen.malformed) == ({"n": [1, 2], "s": ["Köln", ""]}, [])


@pytest.mark.parametrize(
    "line",
    [
        '{"n": ',
        "[1]",
        "null",
        "7",
        '{"n": 5,}',
        '{"n": 5, "n": 6}',
        '{"n": 5}{"n": 6}',
        '{"n": "\\ud800"}',
        '{"n": nan}',
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_a_malformed_line_is_found(tmp_path, line, first):
    lines = [line, '{"n": 1}', '{"n": 2}'] if first else ['{"n": 1}', "", line, '{"n": 2}']
    seen = read(write(tmp_path / "t.jsonl", "\n".join(lines)))
    assert (seen.columns, seen.malformed) == ({"n": [1, 2]}, [(1 if first else 3, line)])


def test_an_element_that_is_no_object_is_malformed(tmp_path):
    seen = read(write(tmp_path / "t.json", '[\n{"s": ",}"},\n7\n]'))
    assert (seen.columns, seen.malformed) == ({"s": [",}"]}, [(3, "7")])


def test_structure_comes_from_every_record(tmp_path):
    write(tmp_path / "a.jsonl", '{"a": {"x": 1}, "l": [], "m": 1, "d": "2026-03-04", "e": {}, "z": null}\n')
    write(
        tmp_path / "b.json", '[{"a": {"y": [1.5, 2]}, "l": [{"id": true}], "m": "one"}, {"m": {"k": 1}, "e": {"f": 1}}]'
    )
    seen = read(tmp_path)
    assert seen.types == {
        "a": "struct<x: integer, y: list<float>>",
        "l": "list<struct<id: boolean>>",
        "m": "text",
        "d": "text",
        "e": "struct<f: integer>",
        "z": "text",
    }
    assert seen.columns["m"] == ["1", "one", '{"k":1}']


def test_an_empty_object_is_an_object(tmp_path):
    lines = [
        '{"a": {}, "b": {}, "c": [{}], "d": [1, "x"], "e": { }}',
        "{}",
        '{"a": {"x": 1}, "b": 1, "c": [{"x": 1}], "d": [{"x": 1}]}',
    ]
    seen = read(write(tmp_path / "t.jsonl", "\n".join(lines)))
    assert list(seen.types.values()) == ["struct<x: integer>", "text", "list<struct<x: integer>>", "list<text>", "text"]
    assert seen.columns["b"] == ["{}", None, "1"]


def test_an_object_with_very_many_keys_is_a_map(tmp_path):
    seen = read(write(tmp_path / "t.jsonl", "".join(f'{{"m": {{"k{i}": {i}}}}}\n' for i in range(1500))))
    assert (seen.types, seen.columns["m"][-1]) == ({"m": "map<text, text>"}, {"k1499": "1499"})


def test_awkward_keys(tmp_path):
    seen = read(write(tmp_path / "t.json", '{"k": 1, "K": [2], "": 3, "a.b/~\'\\"": 4, "o": {"x": 1, "X": "y"}}'))
    assert seen.columns == {"k": [1], "K": [[2]], "column3": [3], "a.b/~'\"": [4], "o": [{"x": "1", "X": "y"}]}


@pytest.mark.parametrize("key", ["r", "n", "file_index", "filename", 'it\'s "a"', "$.*"])
def test_a_key_may_have_any_name(tmp_path, key):
    for number in (1, 2):
        write(tmp_path / f"day={number}" / "t.jsonl", json.dumps({key: {key: -number}}))
    assert read(tmp_path).columns == {key: [{key: -1}, {key: -2}], "day": [1, 2]}


def test_long_numbers_keep_every_digit(tmp_path):
    first = (
        '{"s": "a,1234567890.123456789012", "id": 18446744073709551615, "big": 70000000000000000001, '
        '"d": 12345678901234567.89, "m": 9007199254740993, "f": 0.30000000000000004}'
    )
    assert read(write(tmp_path / "t.jsonl", first + '\n{"m": 0.5}')).columns == {
        "s": ["a,1234567890.123456789012", None],
        "id": [18446744073709551615, None],
        "big": [70000000000000000001, None],
        "d": [Decimal("12345678901234567.89"), None],
        "m": [9007199254740993, Decimal("0.5")],
        "f": [0.30000000000000004, None],
    }


def test_rules_read_strings_inside_lists(cli):
    content = '{"l": [{"at": "25/03/2026", "n": "1"}, {"at": "01/01/2020", "n": "x"}]}\n{"l": []}\n'
    checks = [
        "in_range: {column: 'l[].at', at_least: 2026-01-01}",
        "has_type: {column: 'l[].n', type: integer}",
        "row_count: {equals: 2}",
    ]
    Case("", "t.jsonl", content, checks, 1, [fails(1), fails(1), PASS]).verify(cli)


def test_only_a_string_is_text(cli):
    first = {"s": "5", "m": "5", "o": {"m": "x"}, "l": ["x", 5, True], "n": 5, "long": 10**30, "k": {"a": "5", "A": 5}}
    content = json.dumps(first) + '\n{"m": 5, "o": {"m": [1]}}'
    checks = [
        f"has_type: {{column: '{name}', type: text}}" for name in ("s", "m", "o.m", "l[]", "n", "long", "k.a", "k.A")
    ]
    Case(
        "", "t.jsonl", content, checks, 1, [PASS, fails(1), fails(1), fails(2), fails(1), fails(1), PASS, fails(1)]
    ).verify(cli)


def test_records_come_back_as_written(tmp_path):
    with new_engine() as engine:
        table = engine.open(Source(path=str(write(tmp_path / "t.json", '[{"a": 1.10,\n "b": "\\u00e9"}]'))))
        assert settled(table, lambda: [table.record]) == [('{"a": 1.10, "b": "\\u00e9"}',)]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (" \n", "t.json is empty"),
        ('[{"a": 1},\n{"a": ', "t.json is cut off.*line 2"),
        ('[{"a": 1}', "t.json is cut off"),
        ('[{"a": 1}] 7', "more after the array"),
        ('{"a": "ö"}'.encode("cp1252"), "encoding"),
        ('{"a":' * 65 + "1" + "}" * 65, "64 levels"),
        ('{"a":' + "[" * 100_000 + "]" * 100_000 + "}", "64 levels"),
        ('{"a": 1}\n{"a": "' + "x" * 3 * limits.LINE_BYTES + '"}', "line 2 .* 16 MiB"),
        ("".join(f'{{"k{i}": 1}}\n' for i in range(limits.COLUMNS + 1)), "20,000"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_refusals(tmp_path, content, says):
    with pytest.raises(SourceError, match=says):
        read(write(tmp_path / "t.json", content))


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from(['{"a":1}', "{", "}", "[", "]", '"a"', '"b":', ",", "1", "\n", " ", '"', "\\", "null"]),
        max_size=8,
    )
)
def test_a_line_is_a_row_exactly_when_it_is_an_object(tmp_path_factory, pieces):
    def is_object(line):
        try:
            return isinstance(json.loads(line), dict)
        except ValueError:
            return False

    lines = ['{"k":0}', *filter(str.strip, "".join(pieces).split("\n"))]
    seen = read(write(tmp_path_factory.mktemp("t") / "t.jsonl", "\n".join(lines)))
    assert [text for _, text in seen.malformed] == [line for line in lines if not is_object(line)]
    assert len(seen.columns["k"]) == sum(map(is_object, lines))


FIRST = '{"i": 1, "x": 1.5, "big": 1234567890123456, "m": 1, "o": {"é": "s", "l": [{"t": true}]}, "n": null}'
NUMBERS = st.from_regex(r"-?(0|[1-9][0-9]{0,2}|[1-9][0-9]{13,20})(\.0{0,3}[0-9]{13,18}|\.5)?(e5)?", fullmatch=True)
OTHERS = st.sampled_from(["null", "true", '"s"', '"a\\",}"', "{}", "[]", "[1]", "NaN", "-Infinity", "1,", '1, "i": 2'])
PLACES = [
    *(f'{{"{key}": %s}}' for key in ("i", "x", "big", "m", "o", "n", "new")),
    '{"o": {"é": %s}, "n": null}',
    '{"o":{"\\u00e9":"s","l":[%s]}}',
    '{"o": {"l": [{"t": %s}, {}]}}',
    '{"x": %s, "i": 1}',
]


@settings(max_examples=120)
@given(st.lists(st.tuples(st.sampled_from(PLACES), NUMBERS | OTHERS), min_size=1, max_size=2))
def test_skipping_familiar_records_changes_nothing(tmp_path_factory, later):
    lines = [FIRST, '{"m": "s"}', *(place % value for place, value in later)]
    source = Source(path=str(write(tmp_path_factory.mktemp("t") / "t.jsonl", "\n".join(lines))))
    assert surveyed(source, pattern=True) == surveyed(source)


def surveyed(source, pattern=False, blocks=False):
    with new_engine() as engine, pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "WORTH_A_PATTERN", 0 if pattern else 2**30)
        patch.setattr(reader, "WORTH_BLOCKS", 0 if blocks else 2**30)
        patch.setattr(reader, "_IN_ORDER", 2)
        patch.setattr(block_search, "_BLOCK", 1)
        patch.setattr(block_search, "_SEARCH", 400)
        try:
            table = engine.open(source)
        except SourceError as error:
            return str(error)
        rows = settled(table, lambda: [column.stored for column in table.columns()])
        return table.structure, table.defects(), list(table.malformed_lines()), repr(rows)


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    "line",
    [
        b"",
        b' \r{"i": 2}\r',
        b'{"i": 2, "late": [1]}',
        b'{"i": 2.5}',
        b'{"i": "2"}',
        b'{"i": 2, "x": 0.123456789012345678901}',
        b'{"i": 2, "i": 3}',
        b'{"i": 2,}',
        b'{"i": 2, "x": 1.',
        b'{"i": 2, "m": "\xff"}',
        b'{"i": 2, "m": "\xed\xa0\x80"}',
        b'\xef\xbb\xbf{"i": 2}',
    ],
)
def test_skipping_familiar_blocks_changes_nothing(tmp_path, line, ending):
    familiar = [FIRST.encode(), b'{"i": 1, "m": "s"}'] * 5
    write(tmp_path / "1.jsonl", ending.join([*familiar, b""]))
    write(tmp_path / "2.jsonl", ending.join([*familiar, line, *familiar, line, line, *familiar]))
    source = Source(path=str(tmp_path))
    assert surveyed(source, pattern=True, blocks=True) == surveyed(source)


def test_only_unfamiliar_blocks_are_surveyed(tmp_path, monkeypatch):
    monkeypatch.setattr(block_search, "_BLOCK", 1)
    pattern = known_records.pattern({"é": "BIGINT"}, {"é": "BIGINT"}, validating=True)

    def left(text):
        path = str(write(tmp_path / "t.jsonl", text))
        return file.JsonFile(storage.find(path)[0], path, str(tmp_path)).lines_unlike(pattern, threads=2)

    assert left('{"é": 1}\n' * 9) is None
    assert Path(left('{"é": 1}\n' * 9 + '{"b": 1}\n{"é": 1}\n')).read_text() == '{}\n{"b": 1}\n'


def test_the_validating_pattern_matches_only_good_records():
    structure = {"x": "DOUBLE", "o": {"l": [{"s": "VARCHAR", "i": "BIGINT"}]}, "m": "JSON"}
    good = rb'{"x": -10.05e-3, "o":{"l":[{"s":"a\n\u00e9\ud83d\ude00","i":10}, {"s":null},{}]},"m":"\""}'
    changes = [b"", *(bytes([byte]) for byte in b'{}[],:"\\ \t-+.e01du')]
    texts = [good[:at] + new + good[at + cut :] for at in range(len(good)) for cut in range(7) for new in changes]
    pattern = known_records.pattern(structure, structure, validating=True)
    matching = pc.filter(texts, pc.match_substring_regex(texts, f"^{pattern}$")).to_pylist()
    assert good in matching
    for text in matching:
        assert isinstance(json.loads(text), dict)
        json.dumps(json.loads(text), ensure_ascii=False).encode()  # a lone surrogate would fail


@pytest.mark.parametrize(
    ("record", "is_familiar"),
    [
        ('{"x": 63.20037395317186, "o": {"l": [{"s": "a"}, {}]}}', True),
        ('{"x":-0.00012345678901234567e-5}', True),
        ('{"x": 123456789012345.67, "o": null}', True),
        ("{}", True),
        ('{"x": 1234567890123456}', False),
        ('{"x": 1.23456789012345678}', False),
        ('{"x": 1, "x": 2}', False),
        ('{"o": {"l": [{"s": "a",}]}}', False),
        ('{"o": {"l": [{"s": "a"},]}}', False),
        ('{"o": {"l": [{"s": 1}]}}', False),
    ],
)
@pytest.mark.parametrize("validating", [False, True])
def test_which_records_are_familiar(record, is_familiar, validating):
    structure = {"x": "DOUBLE", "o": {"l": [{"s": "VARCHAR"}]}}
    pattern = known_records.pattern(structure, structure, validating)
    assert duckdb.execute("SELECT regexp_full_match(?, ?)", [record, pattern]).fetchall() == [(is_familiar,)]


def test_keys_that_the_first_record_leaves_out_are_familiar():
    merged = MergedStructure("t")
    for keys in ("ad", "acd", "abc"):
        merged.add(json.dumps({"l": [dict.fromkeys(keys, "BIGINT")]}), None, None, False)
    assert re.fullmatch(merged.known_pattern(), '{"l": [{"a": 1, "b": 2, "c": 3, "d": 4}]}')
    assert list(merged.result()["l"][0]) == ["a", "d", "c", "b"]


def test_a_wide_structure_has_no_pattern():
    wide = {f"key{n}": "DOUBLE" for n in range(40)}
    assert known_records.pattern(wide, wide) is None
