"""Delimited text. Spark's own parser forgives too much, so lines are read as text and split in SQL.

A scan cannot tell a file's first and last lines from the others. So it leaves out every line with the same text as a
title, header or footer, which the code calls a margin. A first pass counts those lines. If a file has more copies of
one than expected, the extra ones are put back as data, unless they are copies of the header.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from rowcall.base.errors import SourceError
from rowcall.engines.csv_table import set_up_csv
from rowcall.engines.spark.dialect import DIALECT
from rowcall.engines.spark.files import Files, shown
from rowcall.engines.spark.readers.csv_grammar import Patterns
from rowcall.engines.spark.readers.text_lines import (
    BLANK,
    WHOLE_BYTES,
    Text,
    TextTable,
    numbered_lines,
    rlike,
    too_large,
)
from rowcall.engines.spark.table import union
from rowcall.engines.spark.threads import in_parallel
from rowcall.plan.line_counts import Defects
from rowcall.plan.planner import grouped
from rowcall.plan.types import TEXT
from rowcall.sources.column_names import joined_names
from rowcall.sources.storage import File
from rowcall.sources.text import limits
from rowcall.sources.text.csv.layout import Layout, footer_start, layout_of, sample_rows
from rowcall.sources.text.csv.misreads import MOST_SUSPECTS, refuse_swallowed_rows
from rowcall.sources.text.csv.total_labels import line_pattern
from rowcall.sources.text.csv.totals import LAST_LINES, Totals
from rowcall.sources.text.type_inference.guesser import SAMPLE_ROWS

_BLANK_TAIL = 1000
_LINE_END = DIALECT.string("\r\n?|\n")


class _Part(NamedTuple):
    """A file. `above` and `below` are its lines that are not data. With one column, final blank lines count too."""

    file: File
    layout: Layout
    sample: list[list[str]]
    above: str
    below: list[str]
    blank_end: int
    totals: Totals

    def defects(self) -> Defects:
        end = Defects(empty_rows=self.blank_end, footers=len(self.below) - self.blank_end, header=0)
        return Defects.joined([self.layout.above, end])

    def shared_layout(self) -> Layout:
        """Its layout, without what may differ between the files of one group."""
        comments = Defects(comments=bool(self.layout.comment))
        return self.layout._replace(
            header=None, start=0, lines_above=0, above=comments, header_rows=0, label_columns=()
        )


class _Group:
    """Files that split into the same columns in the same way. With `whole`, their records may span lines."""

    def __init__(self, text: Text, parts: Sequence[_Part], whole: bool) -> None:
        self.text, self.whole, self.layout = text, whole, parts[0].layout
        self.parts = {part.file.path: part for part in parts}
        self.patterns = Patterns(self.layout)
        self.margins = {part.file.path: Counter([*self._split(part.above), *part.below]) for part in parts}
        self.pieces = self._records(parts) if whole else text.unordered_lines([part.file for part in parts])
        self.counts: Counter[str] = Counter()  # the lines in each state
        self.continued = 0
        self.labelled: set[str] = set()  # the files in which a row may be one of totals
        self.long_records: Counter[str] = Counter()  # by file, the good records of several lines
        self.put_back: list[str] = []
        self.faulty: set[str] = set()
        self.spanning: set[str] = set()

    def survey(self) -> None:
        opens = "false" if self.whole else self.patterns.continues("text")
        margin = f"CASE WHEN {self._is_margin()} THEN text END"
        keys = f"uri, {self._state()} AS state, {self._height()} AS height, {margin} AS margin"
        facts = (
            f"count(*) AS n, bool_or(garbled), bool_or({opens}), sum(octet_length(text)), bool_or({self._has_label()})"
        )
        counted = f"SELECT {keys}, {facts} FROM {self._parsed(self.pieces)} GROUP BY 1, 2, 3, 4"
        rows = self.text.engine.fetch(f"SELECT {self.text.files.path_sql('uri')}, * FROM ({counted})")
        sizes: Counter[str] = Counter()
        unseen = {path: Counter(margins) for path, margins in self.margins.items()}
        for path, uri, state, height, margin, n, garbled, opens, size, has_label in rows:
            if garbled:
                raise self.text.encoding_error(path)
            expected = self.margins[path][margin]
            unseen[path][margin] -= n
            sizes[path] += size
            self.counts[state] += (n - expected) * height
            self.continued += (n - expected) * (height - 1) if state == "good" else 0
            self.labelled |= {path} if has_label and state == "good" and n > expected else set()
            self.long_records[path] += n - expected if state == "good" and height > 1 else 0
            self.spanning |= {path} if opens else set()
            self.faulty |= {path} if state == "bad" and n > expected else set()
            if state == "good" and margin is not None and n > expected:
                self.put_back.append(f"({DIALECT.string(uri)}, {DIALECT.string(margin)}, {n - expected})")
        for path, part in self.parts.items():
            if path in self.spanning and sizes[path] > WHOLE_BYTES:
                raise too_large(part.file)
            if +unseen[path] and path not in self.spanning:
                raise SourceError(f"Spark does not find the first or last lines of {shown(part.file)} as they were")

    def check_suspects(self) -> None:
        """Fetches the few records that may be totals or may hide rows, and checks them as on any engine."""
        source, grammar, path = self.text.files.source, self.layout.grammar, self.text.files.path_sql("uri")
        good = f"{self._state()} = 'good' AND NOT {self._is_margin()}"
        if any(self.parts[file].totals.is_searching for file in self.labelled):
            rows = f"{self._parsed(self.pieces)} WHERE {good} AND {self._has_label()}"
            for file, text in self.text.engine.fetch(f"SELECT {path}, text FROM {rows} LIMIT {MOST_SUSPECTS}"):
                self.parts[file].totals.search(f"\n{text}\n".encode())
        if parts := [self.parts[file] for file in +self.long_records]:
            delimiters = f"regexp_count(text, {DIALECT.string(self.patterns.d)})"
            wanted = f"{good} AND {self._height()} > 1 AND {delimiters} >= {2 * (len(self.layout.names) - 1)}"
            query = f"SELECT {path}, first, text FROM {self._numbered(parts)} WHERE {wanted} ORDER BY 1, 2"
            for file, own in groupby(self.text.engine.fetch(f"{query} LIMIT {MOST_SUSPECTS}"), itemgetter(0)):
                part, texts = self.parts[file], [(line, text.encode()) for _, line, text in own]
                suspects = [(line, grammar.record(text, 0, len(text)).cells or []) for line, text in texts]
                first_rows, count = part.totals.first_rows, self.long_records[file]
                refuse_swallowed_rows(source, shown(part.file), grammar, first_rows, suspects, count)

    def rows(self, places: Sequence[int], width: int) -> str:
        pieces = f"SELECT uri, text FROM {self.pieces} WHERE NOT {self._is_margin()}"
        if self.put_back:
            copies = f"VALUES {', '.join(self.put_back)} AS v(uri, text, n) LATERAL VIEW explode(sequence(1, n)) e"
            pieces += f" UNION ALL SELECT uri, text FROM {copies}"
        cell = "ltrim(get(cells, {}))" if self.layout.spaced else "get(cells, {})"
        own = {place: f"nullif({cell.format(i)}, '')" for i, place in enumerate(places)}
        columns = ", ".join(f"{own.get(i, 'CAST(NULL AS STRING)')} AS c{i}" for i in range(width))
        good = f" WHERE {self._state()} = 'good'" if self.counts.total() > self.counts["good"] else ""
        return f"SELECT {columns}, uri FROM {self._parsed(f'({pieces})')}{good}"

    def defects(self) -> Defects:
        """The defects between the header and the footer, without the numbers of the malformed lines."""
        bad, empty, header, comments = (self.counts[state] for state in ("bad", "empty", "header", "comment"))
        return Defects(bad, (), empty, header, comments=comments, continued=self.continued, header=0)

    def bad_lines(self) -> str:
        parts = [part for path, part in self.parts.items() if path in self.faulty]
        wanted = f"{self._state()} = 'bad'"
        if self.whole:
            each = f"posexplode(split(text, {_LINE_END})) AS (pos, piece)"
            lines = f"(SELECT uri, first, total, {each} FROM {self._numbered(parts)} WHERE {wanted})"
            found = f"SELECT uri, first + pos AS line, total - first - pos AS after, piece AS text FROM {lines}"
        else:
            found = numbered_lines(self._parsed(self.text.lines([part.file for part in parts])), wanted)
        ends = (f"({DIALECT.string(p.file.path)}, {p.layout.lines_above}, {len(p.below)})" for p in parts)
        joined = f"({found}) JOIN VALUES {', '.join(ends)} AS v(file, above, below)"
        within = f"file = {self.text.files.path_sql('uri')} AND line > above AND after >= below"
        return f"SELECT file, line, text FROM {joined} ON {within}"

    def _numbered(self, parts: Sequence[_Part]) -> str:
        """The parsed records of whole files, with the number of each one's `first` line, and the file's `total`."""
        height = self._height()
        upto = f"sum({height}) OVER (PARTITION BY uri ORDER BY place)"
        places = f"{upto} - {height} + 1 AS first, sum({height}) OVER (PARTITION BY uri) AS total"
        return self._parsed(f"(SELECT *, {places} FROM {self._records(parts)})")

    def _has_label(self) -> str:
        columns = {at for part in self.parts.values() for at in part.layout.label_columns}
        return rlike("text", rf"\A{line_pattern(self.layout.delimiter, tuple(sorted(columns)))}")

    def _height(self) -> str:
        """The lines that a record takes up."""
        return f"(1 + regexp_count(text, {_LINE_END}))" if self.whole else "1"

    def _records(self, parts: Sequence[_Part]) -> str:
        split = f"posexplode({self.patterns.records('text')}) AS (place, record)"
        files = self.text.whole([part.file for part in parts])
        return f"(SELECT uri, garbled, place, record AS text FROM (SELECT uri, garbled, {split} FROM {files}))"

    def _split(self, above: str) -> list[str]:
        data = above.encode()
        records = self.layout.grammar.records(data, 0, len(data))
        pieces = [data[each.start : each.end] for each in records] if self.whole else data.splitlines()
        return [re.sub(r"(\r\n?|\n)\Z", "", piece.decode()) for piece in pieces]

    def _parsed(self, pieces: str) -> str:
        """A generator computes the cells once. Spark would copy an ordinary expression into each filter."""
        return f"(SELECT *, explode(array({self.patterns.cells('text')})) AS cells FROM {pieces})"

    def _is_margin(self) -> str:
        texts = {text for margins in self.margins.values() for text in margins}
        return f"(text IN ({', '.join(map(DIALECT.string, sorted(texts)))}))" if texts else "false"

    def _state(self) -> str:
        """In a file of one column, a blank line between values is a null."""
        width, padding = len(self.layout.names), self.layout.padding
        fits = " AND ".join([f"size(cells) = {width + padding}", *(f"cells[{width + i}] = ''" for i in range(padding))])
        empty = f"WHEN {rlike('cells[0]', BLANK)} AND {rlike('array_join(cells, ' + repr('') + ')', BLANK)}"
        comment = ""
        if mark := self.layout.comment:
            is_marked = f"startswith(text, {DIALECT.string(mark.decode())}) AND {self._height()} = 1"
            is_sure = rlike("text", "^" + self.layout.sure_comment)
            comment = f"WHEN {is_marked} AND (NOT size(cells) <=> {width + padding} OR {is_sure}) THEN 'comment' "
        if width == 1:
            return f"CASE {comment}WHEN {fits} THEN 'good' {empty} THEN 'good' ELSE 'bad' END"
        lines = [DIALECT.string(mark + line.decode()) for line in self.layout.header_lines for mark in ("", "\ufeff")]
        header = f"WHEN text IN ({', '.join(lines)}) THEN 'header' " if lines else ""
        return f"CASE {header}{comment}{empty} THEN 'empty' WHEN {fits} THEN 'good' ELSE 'bad' END"


class CsvTable(TextTable):
    """A column's `stored` value is the cell as written; null when empty."""

    def __init__(self, files: Files) -> None:
        text = Text(files)
        self.parts = in_parallel(files.engine.session, lambda file: _part(text, file), files.all)
        groups = _surveyed(text, self.parts, whole=False)
        names, places = joined_names([group.layout.names for group in groups])
        limits.check_columns(files.source, len(names))
        sql = union([group.rows(at, len(names)) for group, at in zip(groups, places, strict=True)])
        super().__init__(files, files.engine.register(files.engine.frame(sql)), [(name, TEXT) for name in names])
        self.counted = Defects.joined([*map(_Group.defects, groups), *map(_Part.defects, self.parts)])
        self.bad = [group.bad_lines() for group in groups if group.faulty]
        rows = ((at, part.sample) for group, at in zip(groups, places, strict=True) for part in group.parts.values())
        set_up_csv(self, [part.layout for part in self.parts], rows)


def _part(text: Text, file: File) -> _Part:
    source = text.files.source
    head, whole = text.head(file)
    data = head[: footer_start(head, len(head), source.skip_footer)] if whole else head
    layout = layout_of(source, file.path, data)
    below, blank_end = [], 0
    if source.skip_footer or len(layout.names) == 1:
        left = source.skip_footer or 0
        most = left + _BLANK_TAIL
        lines = [line.decode() for line in head[layout.start :].splitlines()] if whole else text.tail(file, most)
        while lines and (left or (len(layout.names) == 1 and not lines[-1])):
            below.append(lines.pop())
            blank_end += not left
            left -= bool(left and below[-1].strip())
        if not lines and not whole:
            raise SourceError(f"Spark cannot find the end of {shown(file)}, which ends with many blank lines")
    above = head[: layout.start].decode().removeprefix("\ufeff")
    sampled = file in text.files.all[:: max(len(text.files.all) // 4, 1)]  # a few files, far apart
    totals = Totals(source, shown(file), layout, data)
    if whole:
        totals.check_ends(None)
    elif source.skip_footer != 0:
        tail = text.last_bytes(file)
        if tail is None and sampled:  # it takes a job, which reads all of a compressed file
            tail = "\n".join(["", *text.tail(file, LAST_LINES + len(below))]).encode()
        totals.check_ends(tail[: footer_start(tail, len(tail), source.skip_footer)] if tail else b"")
    return _Part(
        file, layout, sample_rows(layout, data, SAMPLE_ROWS) if sampled else [], above, below, blank_end, totals
    )


def _surveyed(text: Text, parts: Sequence[_Part], whole: bool) -> list[_Group]:
    """Files in which a line leaves a quote open are surveyed again, whole."""
    groups = []
    for members in grouped(parts, _Part.shared_layout):
        group = _Group(text, members, whole)
        group.survey()
        if not group.spanning:
            group.check_suspects()
            groups.append(group)
            continue
        groups += _surveyed(text, [part for part in members if part.file.path not in group.spanning], whole=False)
        groups += _surveyed(text, [part for part in members if part.file.path in group.spanning], whole=True)
    return groups
