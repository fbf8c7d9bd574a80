"""JSON records. One pass counts the malformed ones, and another finds the structure of the rest."""

import codecs
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from rowcall.base.errors import SourceError
from rowcall.base.secrets import redact_url
from rowcall.engines.json_table import json_fields, set_up_json
from rowcall.engines.spark.dialect import DIALECT
from rowcall.engines.spark.files import Files, shown
from rowcall.engines.spark.readers.json_structure import (
    FRACTION,
    LONG,
    RepeatedKey,
    has_key_twice,
    outside_strings,
    repeats_inside,
    structure_of,
)
from rowcall.engines.spark.readers.text_lines import BLANK, Text, TextTable, numbered_lines, replaced, rlike
from rowcall.engines.spark.table import union
from rowcall.engines.spark.threads import in_parallel
from rowcall.plan.line_counts import Defects
from rowcall.plan.subqueries import FILE, stored_name
from rowcall.plan.types import struct_of
from rowcall.sources.storage import File
from rowcall.sources.text.decoding import check_is_text
from rowcall.sources.text.json.file import check_start, is_array, is_indented

_STRICT = "map('allowSingleQuotes', 'false')"
_MARK = "rowcall:number:"
_OPENS = r"\A[ \t\r\n]*+[{]"
_WHOLE_ESCAPES = r"\\(?:\\|u[dD][89abAB]..\\u[dD][c-fC-F])"
_BETWEEN_RECORDS = r"(?<=[}])\s*+(?=[{])(?<=\n[}]|\n)"


def _wrapped(array: str, element: str) -> str:
    """Spark stops reading at the end of a value. The key after this one is reached only if nothing else follows."""
    text = f"""concat('{{"items":', {array}, ',"rc_end":true}}')"""
    return f"from_json({text}, 'items ARRAY<{element}>, rc_end BOOLEAN', {_STRICT})"


def _is_record(text: str, deep: bool) -> str:
    """Whether it is one object, with no key twice (at any depth, if `deep`) and no half of a surrogate pair."""
    parsed = _wrapped(f"concat('[', {text}, ']')", "STRUCT<rc_none: INT>")
    whole = f"exists(array({parsed}), p -> p.rc_end AND size(p.items) = 1)"
    distinct = f"NOT {repeats_inside(text) if deep else has_key_twice(text)}"
    unpaired = rlike(replaced(text, _WHOLE_ESCAPES, ""), r"\\u[dD][89a-fA-F]")
    return f"coalesce({rlike(text, _OPENS)} AND {whole} AND {distinct} AND NOT {unpaired}, false)"


class JsonTable(TextTable):
    def __init__(self, files: Files) -> None:
        self.engine, self._text = files.engine, Text(files)
        starts = in_parallel(files.engine.session, self._start, files.all)
        layouts: dict[str, list[File]] = {}
        for file, start in zip(files.all, starts, strict=True):
            layout = "array" if is_array(start) else "indented" if is_indented(start) else "lines"
            layouts.setdefault(layout, []).append(file)
        try:
            records = self._good_records(layouts, deep=False)
            found = structure_of(files.engine, records, files.source)
        except RepeatedKey:
            records = self._good_records(layouts, deep=True)
            found = structure_of(files.engine, records, files.source)
        order = {key: place for place, key in reversed(list(enumerate(_keys_in(starts[0]))))}
        self._keys = sorted(found, key=lambda key: order.get(key, len(order)))
        found = {key: found[key] for key in self._keys}
        super().__init__(files, records, json_fields(found))
        self._long = set_up_json(self, found)

    def _relation(self, indexes: Sequence[int]) -> str:
        """One parse of each record gives the columns that are wanted."""
        wanted = [index for index in indexes if 0 <= index < len(self._keys)]
        special = {FILE: self.file_sql, len(self.names): replaced("text", r"[\r\n]", "")}
        values = special | {index: f"r.c{index}" for index in wanted}
        columns = (f"{values.get(index) or self.stored_sql(index)} AS {stored_name(index)}" for index in indexes)
        rows = self.sql
        if wanted:
            text = outside_strings("text", LONG, '"$2"') if self._long.intersection(wanted) else "text"
            by_key, by_place = (
                DIALECT.type_name(struct_of((name(i), self.types[i]) for i in wanted))
                for name in (self._keys.__getitem__, "c{}".format)
            )
            parsed = f"CAST(from_json({text}, {DIALECT.string(by_key)}) AS {by_place})"
            rows = f"(SELECT *, explode(array({parsed})) AS r FROM {rows})"  # a generator keeps it to one parse
        return f"(SELECT {', '.join(columns) or '1 AS rc_none'} FROM {rows} AS t)"

    def _start(self, file: File) -> str:
        head, whole = self._text.head(file)
        start = head.removeprefix(codecs.BOM_UTF8).decode(errors="replace").lstrip()
        check_is_text(head, shown(file))
        check_start(start, shown(file))
        if whole and not start:
            raise SourceError(f"{shown(file)} is empty")
        return start[: 2**16]

    def _good_records(self, layouts: Mapping[str, Sequence[File]], deep: bool) -> str:
        self.counted, good = Defects(header=0 if list(layouts) == ["lines"] else None), _is_record("text", deep)
        return self.engine.register(self.engine.frame(union([self._records(*each, good) for each in layouts.items()])))

    def _records(self, layout: str, files: Sequence[File], good: str) -> str:
        """The query for the good records of some files. The others are noted."""
        text = self._text
        pieces = text.unordered_lines(files) if layout == "lines" else _split(layout, text.whole(files))
        filled = f"NOT {rlike('text', BLANK)}" if layout == "lines" else "true"
        path = text.files.path_sql("uri")
        counts = f"count_if({filled} AND NOT {good}) AS bad, count_if(NOT {filled}) AS blank"
        counted = f"SELECT uri, bool_or(garbled) AS odd, {counts} FROM {pieces} GROUP BY uri"
        found = self.engine.fetch(f"SELECT {path}, odd, bad, blank FROM ({counted}) WHERE odd OR bad + blank > 0")
        own = (Defects(bad, empty_rows=blank, header=0) for *_, bad, blank in found)
        self.counted = Defects.joined([self.counted, *own])
        faults = [(file, garbled) for file, garbled, bad, _ in found if garbled or bad]
        for file, garbled in faults:
            if garbled:
                raise text.encoding_error(file)
            if layout != "lines":
                raise SourceError(
                    f"{redact_url(file)} is cut off, is not JSON, repeats a key or holds a value that is no record"
                )
        if faulty := {file for file, *_ in faults}:
            lines = text.lines([file for file in files if file.path in faulty])
            numbered = numbered_lines(lines, f"{filled} AND NOT {good}")
            self.bad = [f"SELECT {path} AS file, line, text FROM ({numbered})"]
        return f"SELECT uri, text FROM {pieces} WHERE {good if faults else filled}"


def _split(layout: str, files: str) -> str:
    """The values of files that are read whole. A file that is not JSON gives one that is no record."""
    value = "value"
    if layout == "array":  # Spark writes each element anew, so fractions go through as text, which keeps their digits
        parsed = _wrapped(outside_strings("text", FRACTION, f'"{_MARK}$2"'), "STRING")
        items = "CASE WHEN p.rc_end AND p.items IS NOT NULL THEN p.items ELSE array('') END"
        values = f"flatten(transform(array({parsed}), p -> {items}))"
        value = replaced("value", f'"{_MARK}([^"]*+)"', "$1")
    else:
        values = f"split(text, {DIALECT.string(_BETWEEN_RECORDS)})"
    return f"(SELECT uri, garbled, {value} AS text FROM (SELECT uri, garbled, explode({values}) AS value FROM {files}))"


def _keys_in(start: str) -> list[str]:
    """The keys of the first records, which give the columns their order."""
    keys: list[str] = []
    at = 0
    with suppress(ValueError, RecursionError, TypeError):
        while found := re.compile(r"[\s,\[]*(?=[{])").match(start, at):
            record, at = json.JSONDecoder().raw_decode(start, found.end())
            keys += record
    return keys
