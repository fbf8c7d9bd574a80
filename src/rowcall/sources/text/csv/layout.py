"""Finds how a delimited file is laid out, from its first lines."""

import codecs
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from rowcall.base.errors import SourceError
from rowcall.base.secrets import redact_url
from rowcall.plan.column_paths import folded
from rowcall.plan.line_counts import Defects
from rowcall.sources.column_names import distinct_names
from rowcall.sources.files import extension
from rowcall.sources.source import Source
from rowcall.sources.text import limits
from rowcall.sources.text.csv.find_header import HeaderGuess, could_be_data, find_header
from rowcall.sources.text.csv.grammar import LINE, Grammar, count_endings, count_lines
from rowcall.sources.text.csv.header_rows import names_from, rows_under
from rowcall.sources.text.csv.misreads import refuse_one_column, refuse_swallowed_rows
from rowcall.sources.text.csv.sample_rows import COMMENT, Row, rows_of, usual_width, value_columns
from rowcall.sources.text.decoding import check_is_text, decode_utf8, plain_stream

_DELIMITERS = ("\x01", "\t", ";", "|", ",")  # the earlier one wins a tie
_HEAD_BYTES = 2**16
_RECORDS = 120
_LABEL_COLUMNS = 4
_COMMENTS = re.compile(rb"(?:[ \t]*+(?:\r\n?|\n)|((?=%s)[^\r\n]*+(?:\r\n?|\n)))*" % COMMENT.pattern)
_SENTENCE = r'# [^,"]*+(?:, [A-Za-z][^,"]*+)++$'
_DELIMITER_NAMES = {"\\t": "\t", "tab": "\t", "\\001": "\x01", "\\x01": "\x01", "\\u0001": "\x01"}

grammar_of = lru_cache(32)(Grammar)


class Layout(NamedTuple):
    delimiter: str
    quote: str  # empty when nothing is quoted
    escape: str  # empty when a quote inside quotes is doubled
    names: tuple[str, ...]  # distinct, and none empty
    header: tuple[str, ...] | None  # as written, if there is one
    padding: int  # the empty fields that end every data line
    start: int  # the offset of the data in the plain file, after any byte order mark, title and header
    lines_above: int  # the lines before that
    spaced: bool = False  # a space follows each delimiter, and is no part of the value
    header_lines: tuple[bytes, ...] = ()  # skipped where they come again, as in exports joined end to end
    above: Defects = Defects(header=0)  # what the lines above the data are
    header_rows: int = 0  # counted as the option of this name counts them
    label_columns: tuple[int, ...] = (0,)  # where a word such as Total is looked for: the first and early text columns
    sure_comment: str = "(?!)"  # a pattern for the comments that cannot be data even if they have the table's width

    @property
    def grammar(self) -> Grammar:
        return grammar_of(self.delimiter, self.quote, self.escape)

    @property
    def comment(self) -> bytes | None:
        """What a comment among the rows starts with. Only a file that opens with comments has any."""
        return b"# " if self.above.comments else None

    def skipped_as(self, text: bytes) -> str | None:
        """The field of `Defects` that counts a record under the header, if its text shows that it is not data."""
        text = text.rstrip(b"\r\n")
        if text.removeprefix(codecs.BOM_UTF8) in self.header_lines:
            return "repeated_headers"
        if not (self.comment and text.startswith(self.comment)) or count_endings(text):
            return None
        fits = len(self.grammar.record(text, 0, len(text)).cells or ()) == len(self.names) + self.padding
        return "comments" if not fits or re.match(self.sure_comment.encode(), text) else None


def read_head(location: str, encoding: str | None, skip_rows: int | None = None) -> tuple[bytes, bool]:
    """Enough whole lines of a file, as UTF-8, to tell its layout; and whether they are all that it has."""
    with plain_stream(location, encoding) as stream:
        head = b""
        while block := stream.read(max(len(head), _HEAD_BYTES)):
            head += block
            lines = head.count(b"\n") or head.count(b"\r")
            comments = head.count(b"\n#") if head.removeprefix(codecs.BOM_UTF8).startswith(b"#") else 0
            is_enough = lines - (comments if skip_rows is None else skip_rows) >= 8
            if len(head) >= _HEAD_BYTES and (is_enough or len(head) > limits.LINE_BYTES):
                if not lines:
                    raise limits.long_line(redact_url(location), 1)
                return head[: (head.rfind(b"\n") + 1) or (head.rfind(b"\r") + 1)], False
        return head, True


def layout_of(source: Source, location: str, head: bytes) -> Layout:
    """The layout of one file of the source. `head` is its first lines, short of any footer."""
    name = redact_url(location)
    check_is_text(head, name)
    decode_utf8(head, name, 1)
    top = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
    sep_line = re.compile(rb'(?i)"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)').match(head, top)
    start = _search_start(source, head, top, sep_line.end() if sep_line else top)
    grammar, rows, found = _best_grammar(
        source, sep_line[1].decode() if sep_line else None, extension(location), head, start
    )
    if not found:
        raise SourceError(f'{name} has nothing below "skip_rows"' if source.skip_rows else f"{name} is empty")

    heading = _heading(source, name, rows, found)
    if heading:
        start = heading[-1].record.end
    elif source.skip_rows is None and rows[0].is_comment:
        start = _COMMENTS.match(head, start).end()  # type: ignore[union-attr]
    data = [row for row in rows if row.record.start >= start and row.record.cells and not row.is_comment]
    header = names_from(heading) if heading else None
    names, padding = _columns(source, name, header, data)
    limits.check_columns(name, len(names))
    if len(names) == 1 and not (source.delimiter or sep_line or source.column_names):
        refuse_one_column(name, grammar, heading[:1], [row for row in rows if row.record.start >= start])
    above = [(row.line, row.record.cells or []) for row in rows if row.record.end <= start and count_endings(row.text)]
    refuse_swallowed_rows(source, name, grammar, data, above, len(above))

    # A row of one column, or of nothing but numbers, may equal its header by chance.
    distinctive = [row for row in heading if len(names) > 1 and "word" in row.kinds]
    values = value_columns(data[:20])
    layout = Layout(
        delimiter=grammar.delimiter.decode(),
        quote=grammar.quote.decode(),
        escape=grammar.escape.decode(),
        names=names,
        header=None if header is None else tuple(header[: len(names)]),
        padding=padding,
        start=start,
        lines_above=count_lines(head[top:start]),
        spaced=bool(heading) and all(_is_spaced(text, grammar) for text in (heading[0].text, head[start:])),
        header_lines=tuple(dict.fromkeys(line for row in distinctive for line in _spellings(row, grammar))),
        above=_count_above(source, grammar, head[top:start], heading, bool(sep_line)),
        header_rows=len(heading),
        label_columns=tuple(at for at in range(min(len(names), _LABEL_COLUMNS)) if not at or at not in values),
    )
    if layout.comment and 0 in values:  # rows start with a number or a date
        return layout._replace(sure_comment="# ")
    is_tight = layout.comment and layout.delimiter == "," and not layout.spaced
    return layout._replace(sure_comment=_SENTENCE) if is_tight else layout


def footer_start(data: bytes, end: int, lines: int | None) -> int:
    """Where the last lines that are not blank begin."""
    while lines and end:
        start = max(data.rfind(b"\n", 0, end - 1), data.rfind(b"\r", max(end - 2**16, 0), end - 1)) + 1
        lines -= bool(data[start:end].strip())
        end = start
    return end


def sample_rows(layout: Layout, head: bytes, most: int) -> list[list[str]]:
    """The first good rows."""
    width = len(layout.names)
    return [
        [(cell.lstrip(b" ") if layout.spaced else cell).decode(errors="replace") for cell in record.cells[:width]]
        for record in islice(layout.grammar.records(head, layout.start, len(head)), most)
        if record.cells and not record.is_empty and len(record.cells) == width + layout.padding
        if not any(record.cells[width:]) and b"\n" not in b"".join(record.cells)
        if not layout.skipped_as(head[record.start : record.end])
    ]


def _search_start(source: Source, head: bytes, top: int, start: int) -> int:
    """The offset after the lines that `skip_rows` gives; or else that of the last opening comment, if there is one."""
    if source.skip_rows is None:
        return max(_COMMENTS.match(head, start).start(1), start)  # type: ignore[union-attr]
    return max([start, *(line.end() for line in islice(LINE.finditer(head, top), source.skip_rows))])


def _count_above(source: Source, grammar: Grammar, above: bytes, heading: Sequence[Row], has_sep: bool) -> Defects:
    """How many of the lines above the data are titles, comments, units, header or empty."""
    own = [row.line + at for row in heading for at in range(count_endings(row.text) + 1)]
    units = sum(not row.is_rule for row in heading[1:]) if not source.header_rows else 0
    others = [line for number, line in enumerate(above.splitlines(), 1) if number not in own][has_sep:]
    empty = sum(not line.strip(b' \t"' + grammar.delimiter) for line in others)
    comments = sum(bool(COMMENT.match(line)) for line in others)
    titles, header = len(others) - empty - comments, len(own) - units + has_sep
    return Defects(empty_rows=empty, titles=titles, comments=comments, units=units, header=header)


class _Attempt(NamedTuple):
    """The first rows as one grammar splits them, and the header among them unless there are none."""

    grammar: Grammar
    rows: list[Row]
    found: HeaderGuess | None


def _best_grammar(source: Source, sep_line: str | None, suffix: str, head: bytes, start: int) -> _Attempt:
    given = _DELIMITER_NAMES.get(source.delimiter or "", source.delimiter) or sep_line
    quote = '"' if source.quote is None else source.quote
    escape = "" if source.escape == quote else source.escape
    if len(quote.encode()) > 1 or len((escape or "").encode()) > 1:
        raise SourceError('"quote" and "escape" are each one ASCII character, or empty for none')
    if given and (len(given.encode()) > 4 or set(given) & {"\n", "\r", '"', quote, escape}):
        raise SourceError(f'"delimiter" is up to 4 bytes, with no quote or line ending among them. It is {given!r}')
    usual = "\t" if source.format == "tsv" or suffix in ("tsv", "tab") else ","
    present = [each for each in _DELIMITERS if each.encode() in head and each not in (quote, escape)]
    delimiters = [given] if given else present
    escapes = [escape] if escape is not None else ["", "\\"] if quote and b"\\" + quote.encode() in head else [""]

    def parsed(grammar: Grammar) -> _Attempt:
        records = islice(grammar.records(head, start, len(head)), _RECORDS)
        if not (rows := rows_of(grammar, head, records, count_endings(head[:start]) + 1)):
            return _Attempt(grammar, rows, None)
        is_first = source.skip_rows is not None or source.header is False
        return _Attempt(
            grammar, rows, HeaderGuess(rows[0]) if is_first else find_header(rows, (source.header_rows or 1) > 1)
        )

    tries = [parsed(grammar_of(delimiter, quote, escape)) for delimiter in delimiters for escape in escapes]
    best = max(tries, key=lambda each: _score(source, each), default=None)
    if best and (given or _score(source, best)):
        return best
    # The file has one column. If its commas are mostly decimal marks, choose a delimiter that leaves them alone.
    decimal = source.decimal == "," or 2 * len(re.findall(rb"(?m)^-?[0-9.]+,[0-9]+-?\r?$", head)) >= head.count(b"\n")
    return parsed(grammar_of(";" if decimal and usual == "," else usual, quote, escape or ""))


def _score(source: Source, attempt: _Attempt) -> float:
    """How many rows are about as wide as the header. 0 for a single column."""
    rows = [row for row in attempt.rows if row.record.cells and not row.is_comment]
    if not rows or not attempt.found:
        return 0
    header = None if source.header is False or source.column_names else attempt.found.header
    width = len(source.column_names or (header.cells if header else ())) or usual_width(rows)
    split = [row for row in rows if len(row.cells) > 1]
    fitting = sum(row.extent <= width <= len(row.cells) + 1 for row in split) + len(split) / 1000
    is_ragged = 2 * int(fitting) <= len(rows) and len({len(row.cells) for row in split}) > 1
    if is_ragged and attempt.found.rival and len(attempt.found.rival.cells) == 1:
        return 0  # one column, in which some values are lists
    # If another delimiter splits the title and the header equally, they are more likely a header and a row.
    title, names = "".join(rows[0].cells), "".join(header.cells if header else ())
    doubtful = title != names and any(title.count(each) == names.count(each) > 0 for each in _DELIMITERS)
    return 0 if width < 2 else fitting / 4 if doubtful else fitting


def _heading(source: Source, name: str, rows: Sequence[Row], found: HeaderGuess) -> list[Row]:
    """The rows of the header: none if the file has none."""
    header, rival = found
    if source.header is False or (source.column_names and not source.header and not _repeats(source, header)):
        return []
    if rival:
        raise SourceError(
            f"the table in {name} may start on line {rival.line:,} or on line {header.line:,}. "
            f'Set "skip_rows" to {rival.line - 1} or to {header.line - 1}, the lines to leave out above its header'
        )
    if header.record.cells is None:
        raise SourceError(
            f'the header of {name}, on line {header.line:,}, has a broken quote. Set "quote" or "escape" if it uses '
            'others, or "quote" to "" if it has none'
        )
    below = [row for row in rows[rows.index(header) + 1 :] if row.record.cells]
    if source.header_rows is None:
        clear, doubtful = rows_under(header, below, source.null_values or ())
        if not (doubtful or source.header or source.column_names) and _is_data(header, below):
            raise SourceError(f'{name} starts with values where names were expected. Set "header", or "column_names"')
        if doubtful:
            raise SourceError(
                f'line {doubtful[0].line:,} of {name} seems to hold units or more names. Set "header_rows" to '
                f"{1 + len(clear) + len(doubtful)} to leave it out of the data, or to {1 + len(clear)} if it is data"
            )
        return [header, *clear]
    if source.header_rows > len(below) + 1:
        raise SourceError(f'"header_rows" is {source.header_rows}, more than {name} can have')
    return [header, *below[: source.header_rows - 1]]


def _repeats(source: Source, row: Row) -> bool:
    """Whether it has the `column_names`, with perhaps some more or fewer at one end."""
    few, many = sorted(
        (list(map(folded, each)) for each in (row.cells[: row.extent], source.column_names or ())), key=len
    )
    return few == many or (len(few) > 1 and few in (many[: len(few)], many[-len(few) :]))


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    has_amount = row.kinds[0] in ("number", "date") and any(re.fullmatch(r"-?\d+[.,]\d{2,}", c) for c in row.cells)
    return row.has_values and (has_amount or "word" not in row.kinds or could_be_data(row, below))


def _columns(source: Source, name: str, header: list[str] | None, rows: Sequence[Row]) -> tuple[tuple[str, ...], int]:
    """The column names, and the number of empty fields that end each row."""
    names = list(source.column_names or header or [""] * (usual_width(rows) if rows else 1))
    usual = usual_width(rows) if rows else len(names)
    common = [row for row in rows if len(row.cells) == usual]
    used = max((row.extent for row in common), default=0)
    while len(names) > max(used, 1) and not names[-1].strip():
        names.pop()
    if source.column_names and header:
        named = max(at for at, each in enumerate(["?", *header]) if each.strip())
        if len(names) not in (len(header), named, usual if rows else None):
            raise SourceError(f'"column_names" has {len(names)} names, but the header of {name} has {len(header)}')
    blank_ends = sum(row.extent <= len(names) for row in common)
    padded = len(names) < usual <= max(len(names) + 1, len(header or ())) and 2 * blank_ends > len(rows)
    is_misfit = len(rows) == len(common) > 1 and usual != len(names) and not padded and min(usual, len(names)) > 1
    if is_misfit and source.header is None and not source.column_names:
        raise SourceError(
            f'the header of {name} has {len(names)} names, but its rows have {usual} fields. Set "column_names" to '
            f'{usual} names, and "header" to true'
        )
    return tuple(distinct_names([each.strip() for each in names])), usual - len(names) if padded else 0


def _spellings(row: Row, grammar: Grammar) -> list[bytes]:
    """The row as it was written, with no field quoted, and with every field quoted."""
    cells, quote = row.record.cells or [], grammar.quote
    if not quote or any(quote in cell or grammar.delimiter in cell or count_endings(cell) for cell in cells):
        return [row.text]
    return [row.text, *(grammar.delimiter.join(mark + cell + mark for cell in cells) for mark in (b"", quote))]


def _is_spaced(text: bytes, grammar: Grammar) -> bool:
    return text.count(grammar.delimiter + b" ") > 0.8 * text.count(grammar.delimiter)
