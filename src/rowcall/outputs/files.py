"""Decides whether an output may be written, replaced or removed. Every file that a user names is written through here.

- No output replaces an input, even with `force`.
- A report, a page, a suite or saved states replace only an empty file or one of their own kind, unless `force` is set.
- A file of rows replaces whatever has its name, but only once the run has read its data.
- Until then, a run removes only the files that it can prove are rowcall's.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from rowcall.base.errors import MissingData, RowcallError, SourceError
from rowcall.base.record import Record
from rowcall.base.secrets import redact_url
from rowcall.outputs import recognise
from rowcall.outputs.inputs import Inputs
from rowcall.sources import storage

_EXPECTED = {
    "report": "a report by rowcall",
    "page": "a page of rowcall report",
    "suggestion": "an unedited suggestion by rowcall",
    "conversion": "an unedited conversion by rowcall",
    "states": "a list of rowcall's states",
}


class Output(Record):
    location: str
    kind: recognise.Kind
    inputs: Sequence[str] = ()  # files, folders and globs, which may hold `{date:…}`
    force: bool = False
    unread: Sequence[str] = ()  # the suite's own data, when the run checks other data in its place
    others: Sequence[str] = ()  # more inputs, which many outputs share as one `Inputs`

    def refuse_if_unsafe(self, new: bytes | None = None) -> None:
        """Raise RowcallError unless it may be written. Without the `new` content, doubtful cases are let through."""
        storage.refuse_unsupported(self.location)
        if problem := self._input_problem():
            raise self._refusal(problem)
        if self.kind not in _EXPECTED or self.force:
            return
        try:
            if self._is_absent_or_empty() or self._is_own(new or b"") or (new is None and self._lacks_checksum()):
                return
        except SourceError as error:
            # Credentials that may only write cannot even tell whether a file is there, just as with a web PUT.
            if new is None or "ACCESS_DENIED" in str(error):
                return
            raise self._refusal(f"what is there now could not be examined: {error}") from error
        raise self._refusal(
            f"a file of that name exists, and it is not {_EXPECTED[self.kind]}. "
            "Choose another name, or replace it with --force"
        )

    def write(self, content: bytes) -> None:
        self.refuse_if_unsafe(content)
        with storage.writing(self.location) as draft, open(draft, "wb") as stream:
            stream.write(content)

    @contextmanager
    def replacing(self) -> Iterator[str]:
        """Give the location to write rows to, once the data has been read. If writing fails, remove the old file."""
        self.refuse_if_unsafe()
        try:
            yield self.location
        except RowcallError:
            with suppress(RowcallError):
                storage.withdraw(self.location)
            raise
        if self._path:
            recognise.mark(self._path, self.kind)

    def remove(self) -> None:
        """Remove the old file, when the run has read its data and has no rows to write."""
        self.refuse_if_unsafe()
        storage.withdraw(self.location)

    def remove_stale(self, new: bytes = b"") -> bool:
        """Remove an earlier run's file, so that it cannot pass for this run's. False if a file had to be left."""
        try:
            if self._is_absent_or_empty():
                return True
            if self._is_own(new) and not self._conflict(self.inputs, self.others, self.unread):
                storage.withdraw(self.location)
                return True
        except SourceError:
            return True  # no file is known to be there. The error is reported when the output is written
        except RowcallError:
            pass
        return False

    @property
    def _path(self) -> str | None:
        return self.location.removeprefix("file://") if storage.is_local(self.location) else None

    def _input_problem(self) -> str | None:
        # Following the links of every date lists the whole source, which a daily job should not pay for.
        thorough = bool(self._path and os.path.isfile(self._path) and not self._is_surely_own())
        if found := self._conflict(self.inputs, self.others, thorough=thorough):
            return found
        if self._conflict(self.unread, thorough=thorough) and not (self._is_absent_or_empty() or self._is_surely_own()):
            return "it is part of the data that the suite names. Choose another place"
        return None

    def _conflict(self, *inputs: Sequence[str], thorough: bool = False) -> str | None:
        found = (Inputs.of(each).conflict(self.location, thorough) for each in inputs if each)
        return next(filter(None, found), None)

    def _is_absent_or_empty(self) -> bool:
        """Whether the file is absent or empty. A URL is never read, since it is often signed only for PUT."""
        if self.location.lower().startswith(("http://", "https://")) or (self._path and not os.path.isfile(self._path)):
            return True
        try:
            with storage.open_file(self.location) as file:
                return file.read(3) in (b"", b"\n", b"\r\n")  # a CSV report with no records is one blank line
        except MissingData:
            return True

    def _is_own(self, new: bytes = b"") -> bool:
        if self._path and recognise.is_marked(self._path, self.kind):
            return True
        with storage.open_file(self.location) as file:
            return recognise.is_own(file, storage.file_name(self.location), self.kind, new)

    def _is_surely_own(self) -> bool:
        with suppress(SourceError):
            return self._is_own()
        return False

    def _lacks_checksum(self) -> bool:
        with storage.open_file(self.location) as file:
            return recognise.lacks_checksum(file, self.kind)

    def _refusal(self, reason: str) -> RowcallError:
        return RowcallError(f"cannot write {redact_url(self.location)}: {reason}")
