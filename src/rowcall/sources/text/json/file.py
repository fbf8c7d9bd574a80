"""Prepares a JSON file as one object on each line. A file in any other form is copied, without its bad records."""

import codecs
import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, TextIO

from rowcall.base.errors import SourceError
from rowcall.base.secrets import redact_url
from rowcall.plan.line_counts import Defects
from rowcall.sources import storage
from rowcall.sources.storage import File
from rowcall.sources.text import limits
from rowcall.sources.text.decoding import BadLines, check_is_text, decode_utf8
from rowcall.sources.text.limits import too_deep
from rowcall.sources.working_copies import scratch_file

_BLOCK = 2**20
_SPACE = re.compile(r"[ \t\r\n]*")
_UNUSUAL_LINE = re.compile(rb"\n[^{]")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_KNOWN = object()


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise KeyError
    return found


# Numbers stay as they were written.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
_STRICT = json.JSONDecoder(object_pairs_hook=_object, parse_int=str, parse_float=str)


class JsonFile:
    """`path` holds a record on each line. Until `make_clean_copy` is called, some may be malformed."""

    def __init__(self, file: File, plain: str, folder: str) -> None:
        self.file, self.folder, self._name = file, folder, redact_url(file.path)
        self.path = self._plain = plain
        self.is_clean_copy = False
        self._known: Sequence[tuple[int, int]] = ()  # parts of the plain file in which each line is a good record
        self.bad = BadLines(file.path, self._plain)
        with open(self._plain, "rb") as opened:
            head, self.size = opened.read(2**16), opened.seek(0, os.SEEK_END)
        start = head.removeprefix(codecs.BOM_UTF8).decode(errors="replace").lstrip()
        if not start and len(head) < 2**16:
            raise SourceError(f"{self._name} is empty")
        check_is_text(head, self._name)
        check_start(start, self._name)
        self.is_array = is_array(start)
        self._spans_lines = self.is_array or is_indented(start)
        if self._spans_lines or head.startswith(codecs.BOM_UTF8):
            self.make_clean_copy()

    def defects(self) -> Defects:
        if self._spans_lines:
            return self.bad.defects()
        return self.bad.defects()._replace(empty_rows=self._empty_lines, header=0)

    @cached_property
    def _empty_lines(self) -> int:
        """They are counted here because the engine skips them silently."""
        count = 0
        for offset, block in _blocks_outside(self._plain, self._known):
            block = block if offset else block.removeprefix(codecs.BOM_UTF8)
            if not block.startswith(b"{") or _UNUSUAL_LINE.search(block) or b"\r" in block:
                count += sum(not line.strip(b" \t") for line in block.splitlines())
        return count

    def lines_unlike(self, pattern: str, threads: int) -> str | None:
        """The path of a file with each line that does not match, and maybe others. None if there is no such line.

        Only a good record may match the pattern.
        """
        from rowcall.sources.text.json.block_search import matching_spans

        known = matching_spans(self.path, self.size, pattern, threads)
        if not self.is_clean_copy:
            self._known = known
        if not (left := self.size - sum(end - start for start, end in known)):
            return None
        if left > self.size // 2:
            return self.path
        with scratch_file(self.folder) as copy:
            copy.write(b"{}\n")  # so that a byte order mark is not taken for the copy's own
            copy.writelines(block for _, block in _blocks_outside(self.path, known))
            return str(copy.name)

    def make_clean_copy(self) -> None:
        """Copy the good records to a new file, and record where the others are."""
        # Each byte is one character, so that positions in the text are offsets in the file.
        with open(self._plain, encoding="latin-1", newline="") as plain, scratch_file(self.folder) as copy:
            offset = len(codecs.BOM_UTF8) if plain.read(3).encode("latin-1") == codecs.BOM_UTF8 else 0
            plain.seek(offset)
            for line, start, text, value in (self._values if self._spans_lines else self._lines)(plain, offset):
                written = text.encode("latin-1")
                if value is _KNOWN:
                    copy.write(written)
                    continue
                if not written.isascii() and "\\u" in (proper := decode_utf8(written, self._name, line)) and value:
                    value, _ = _value_at(proper.lstrip(), 0)  # a key may be there both with escapes and without
                if _is_record(text, value):
                    copy.write(written.translate(None, b"\r\n") + b"\n")
                else:
                    self.bad.add(line, start, start + len(text))
            self.path, self.size, self.is_clean_copy = copy.name, copy.tell(), True

    def _lines(self, plain: TextIO, offset: int) -> Iterator[tuple[int, int, str, Any]]:
        """Lines that are known to be good come many at a time, and are not parsed."""
        line, known = 1, dict(self._known)
        while text := plain.read(known[offset] - offset) if offset in known else plain.readline(limits.LINE_BYTES + 1):
            if offset in known:
                yield line, offset, text, _KNOWN
                line += text.count("\n") - 1
            elif len(text) > limits.LINE_BYTES:
                raise limits.long_line(self._name, line)
            elif text.strip(" \t\r\n"):
                try:
                    value = _STRICT.decode(text)
                except (ValueError, KeyError):
                    value = None
                except RecursionError:
                    raise too_deep(self._name) from None
                yield line, offset, text, value
            line, offset = line + 1, offset + len(text)

    def _values(self, plain: TextIO, offset: int) -> Iterator[tuple[int, int, str, Any]]:
        """The elements of an array, or values that follow each other. A syntax error here is fatal."""
        text = _ValueReader(plain, offset, self._name)
        if not self.is_array:
            while text.peek():
                yield text.value()
            return
        text.take("[")
        more = text.peek() != "]" or not text.take("]")
        while more:
            yield text.value()
            more = text.take(",]") == ","
        if text.peek():
            raise text.broken("there is more after the array", text.at)


class _ValueReader:
    """Reads JSON values one at a time from a file that may be too large for memory."""

    def __init__(self, file: TextIO, offset: int, name: str) -> None:
        self.file, self.offset, self.name = file, offset, name
        self.text, self.at, self.line = "", 0, 1

    def peek(self) -> str:
        """The next character that is not space; none at the end."""
        while True:
            self._move(_SPACE.match(self.text, self.at).end())  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._extend():
                return self.text[self.at : self.at + 1]

    def take(self, allowed: str) -> str:
        if not (found := self.peek()) or found not in allowed:
            raise self.broken(f"expected {' or '.join(allowed)}", self.at)
        self.at += 1
        return found

    def value(self) -> tuple[int, int, str, Any]:
        self.peek()
        while True:
            try:
                value, end = _value_at(self.text, self.at)
                if end < len(self.text) - 2 or not self._extend():
                    break
            except json.JSONDecodeError as error:
                if len(self.text) - self.at > limits.LINE_BYTES:
                    if error.pos - self.at > limits.LINE_BYTES - 8 or error.msg.startswith("Unterminated"):
                        raise limits.long_line(self.name, self.line) from None
                elif self._extend():
                    continue
                raise self.broken(error.msg.lower().removesuffix(" at"), error.pos) from None
            except RecursionError:
                raise too_deep(self.name) from None
        found = self.line, self.offset + self.at, self.text[self.at : end], value
        self._move(end)
        return found

    def broken(self, why: str, at: int) -> SourceError:
        line = self.line + self.text.count("\n", self.at, at)
        return SourceError(f"{self.name} is cut off, or is not JSON: {why} on line {line:,}")

    def _move(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def _extend(self) -> bool:
        if more := self.file.read(max(_BLOCK, len(self.text) - self.at)):
            self.text, self.offset, self.at = self.text[self.at :] + more, self.offset + self.at, 0
        return bool(more)


def _blocks_outside(path: str, spans: Sequence[tuple[int, int]]) -> Iterator[tuple[int, bytes]]:
    """The lines of a file that are in none of the spans, in blocks, each with its offset."""
    with storage.open_file(path) as file:
        size = file.seek(0, os.SEEK_END)
        offset = 0
        for start, end in [*spans, (size, size)]:
            file.seek(offset)
            while offset < start and (block := file.read(min(_BLOCK, start - offset - 1)) + file.readline()):
                yield offset, block
                offset += len(block)
            offset = end


def check_start(start: str, name: str) -> None:
    """Refuse an array or an indented object below a comment or a title: each of its lines would count as malformed."""
    if (found := re.search(r"(?m)^[\[{]", start)) and found.start():
        rest = start[found.start() :]
        if (re.match(r"\[\s*\{", rest) and is_array(rest)) or is_indented(rest):
            raise SourceError(f"{name} starts with text that is not JSON, such as a comment or a title. Take it out")


def is_array(start: str) -> bool:
    return start.startswith("[") and not re.match(r"\[.*\]\s*\n\s*\{", start)


def is_indented(start: str) -> bool:
    """Whether the first object runs over several lines."""
    try:
        return "\n" in start[: _DECODER.raw_decode(start)[1]]
    except (ValueError, RecursionError):
        return bool(re.match(r'\{\s*\n\s*"', start))


def _value_at(text: str, at: int) -> tuple[Any, int]:
    """A value and its end. One that repeats a key, at any depth, is None."""
    try:
        return _STRICT.raw_decode(text, at)
    except KeyError:
        return None, _DECODER.raw_decode(text, at)[1]


def _is_record(text: str, value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return not _SURROGATE.search(text) or not re.search("[\ud800-\udfff]", json.dumps(value, ensure_ascii=False))
