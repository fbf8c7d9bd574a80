"""The rules about files: their sizes, their ages and their bytes."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from rowcall.base.errors import CheckError, SourceError, SuiteError
from rowcall.base.options import locate
from rowcall.base.wording import show
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.metric import Metric
from rowcall.kinds.core.outcome import Outcome
from rowcall.plan.steps import Steps, ask
from rowcall.sources import storage
from rowcall.sources.files import is_data
from rowcall.sources.storage import File
from rowcall.suite.dqdl.kinds import judge_share
from rowcall.suite.dqdl.operands import TimeOfDay, number, point_in_time, size
from rowcall.suite.dqdl.syntax import Rule
from rowcall.suite.imported_rules import as_bounds, is_met

OPTIONS = {
    "FileSize": ("recentFiles",),
    "FileFreshness": ("recentFiles", "timeZone"),
    "FileUniqueness": ("recentFiles",),
    "FileMatch": ("recentFiles", "hashAlgorithm"),
}
_ALGORITHMS = {"MD5": "md5", "SHA1": "sha1", "SHA256": "sha256"}


class _FileMetric(Metric, listed=False):
    """The share of files that pass. They are the files at `path`, or by default the data's own."""

    path: str | None = None
    recent: int | None = None
    takes = ("bounds",)

    def failing_files(self, files: list[File], data: Data) -> list[File]:
        raise NotImplementedError

    def files(self) -> Sequence[str]:
        return [self.path] if self.path else []

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        yield from ask()
        if not (location := self.path or data.run.source.file_location):
            raise CheckError("the data is not in files, so the rule needs a path")
        try:
            files = self.newest_files(location)
            failing = self.failing_files(files, data) if files else []
        except (SourceError, SuiteError) as error:
            raise CheckError(str(error)) from error
        except OverflowError as error:
            raise CheckError("a time in it is out of range") from error
        if not files:
            return Outcome("empty", "there is no file")
        return judge_share(self, check, data, len(files), [storage.file_name(file.path) for file in failing])

    def newest_files(self, location: str) -> list[File]:
        files = [file for file in storage.find(location) if is_data(file, location)]
        return sorted(files, key=lambda file: -file.modified)[: self.recent]


class FileSize(_FileMetric, listed=False):
    operator: str = ""
    values: tuple[Any, ...] = ()

    def failing_files(self, files: list[File], data: Data) -> list[File]:
        return [file for file in files if not is_met((self.operator, self.values), file.size)]


class FileFreshness(FileSize, listed=False):
    def failing_files(self, files: list[File], data: Data) -> list[File]:
        times: list[date] = [each.today(data.now) if isinstance(each, TimeOfDay) else each for each in self.values]
        times = [data.now + each if isinstance(each, timedelta) else each for each in times]
        comparison = self.operator, sorted(times, key=str)
        changed = {file: datetime(1970, 1, 1) + timedelta(microseconds=file.modified // 1000) for file in files}
        return [file for file in files if not is_met(comparison, changed[file])]


class FileUniqueness(_FileMetric, listed=False):
    def failing_files(self, files: list[File], data: Data) -> list[File]:
        sizes = Counter(file.size for file in files)
        digests = {file: _digest(file, "sha256") for file in files if sizes[file.size] > 1}
        counts = Counter(digests.values())
        return [file for file, digest in digests.items() if counts[digest] > 1]


class FileMatch(_FileMetric, listed=False):
    """Each file has one of the checksums, or else the files at `other` have the same contents."""

    algorithm: str = "sha256"
    checksums: tuple[str, ...] = ()
    other: str | None = None

    def files(self) -> Sequence[str]:
        return [location for location in (self.path, self.other) if location]

    def failing_files(self, files: list[File], data: Data) -> list[File]:
        mine = {file: _digest(file, self.algorithm) for file in files}
        if not self.other:
            return [file for file, digest in mine.items() if digest not in self.checksums]
        theirs = {file: _digest(file, self.algorithm) for file in self.newest_files(self.other)}
        here, there = Counter(mine.values()), Counter(theirs.values())
        failing = [file for file, digest in mine.items() if here[digest] != there[digest]]
        return failing or [file for file, digest in theirs.items() if digest not in here][: len(files)]


def file_metric(rule: Rule, folder: str) -> Check:
    """The check whose value is the share of files that pass the rule."""
    paths, condition = [locate(path, folder) for path in rule.parameters], rule.condition
    recent = number(rule.options["recentFiles"]) if "recentFiles" in rule.options else None
    if recent is not None and (recent < 1 or recent % 1):
        raise SuiteError('"recentFiles" must be a whole number above 0')
    if len(paths) > (2 if rule.type == "FileMatch" and not condition else 1):
        raise SuiteError(f"{rule.type} has too many paths")
    given = paths[0] if paths else None, int(recent) if recent else None
    if rule.type == "FileUniqueness":
        return Check(FileUniqueness(*given))
    if rule.type == "FileMatch":
        algorithm = rule.options.get("hashAlgorithm", "SHA-256")
        if not (known := _ALGORITHMS.get(str(algorithm).upper().replace("-", ""))):
            raise SuiteError(f'"hashAlgorithm" must be MD5, SHA-1 or SHA-256, not {show(algorithm)}')
        if len(paths) == 2:
            return Check(FileMatch(*given, known, other=paths[1]))
        if not condition or condition.operator not in ("in", "="):
            raise SuiteError('FileMatch takes two paths, or in ["checksum", …]')
        return Check(FileMatch(*given, known, tuple(str(each).lower() for each in condition.operands)))
    if not condition:
        raise SuiteError(f"{rule.type} needs a condition")
    if rule.type == "FileFreshness":
        times = tuple(point_in_time(each, rule.options) for each in condition.operands)
        return Check(FileFreshness(*given, condition.operator, times))
    as_bounds(condition.operator, sizes := tuple(map(size, condition.operands)))  # refuses a wrong operator
    return Check(FileSize(*given, condition.operator, sizes))


def _digest(file: File, algorithm: str) -> str:
    digest = hashlib.new(algorithm, usedforsecurity=False)
    with storage.open_file(file.path) as stream:
        while block := stream.read(2**22):
            digest.update(block)
    return digest.hexdigest()
