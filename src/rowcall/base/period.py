"""The day, the hour or the batch of a stream that a run is about. Periods are in UTC."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from rowcall.base.errors import SuiteError
from rowcall.base.values import in_utc

BATCH_PERIOD = r"\d{4}-\d\d-\d\dT\d{6}\.\d{3}"  # it has no colons, since it goes into the names of files


class Period(NamedTuple):
    start: datetime
    hourly: bool = False
    is_batch: bool = False  # then it is the millisecond at which the batch was first checked, and is `hourly` too

    @classmethod
    def of_batch(cls, when: datetime) -> "Period":
        return cls(when.replace(microsecond=when.microsecond // 1000 * 1000), hourly=True, is_batch=True)

    @classmethod
    def parse(cls, given: "str | date | Period") -> "Period":
        """`2026-03-01`, `2026-03-01T05`, `today`, `yesterday`, `now` (this hour), a date, or a datetime (its hour)."""
        if isinstance(given, Period):
            return given
        if isinstance(given, str) and re.fullmatch(BATCH_PERIOD, given):
            return cls.of_batch(parse_time(given))
        if given == "now":
            given = utc_now()
        if given in ("today", "yesterday"):
            given = utc_now().date() - timedelta(days=given == "yesterday")
        if isinstance(given, str):
            given = parse_time(given) if re.search("[T :]", given.strip()) else parse_time(given).date()
        return cls(in_utc(given).replace(minute=0, second=0, microsecond=0), isinstance(given, datetime))

    @property
    def end(self) -> datetime:
        """The first instant after it."""
        if self.is_batch:
            return self.start + timedelta(milliseconds=1)
        return self.start + (timedelta(hours=1) if self.hourly else timedelta(days=1))

    def is_recent(self, now: datetime) -> bool:
        """Whether it is the present period, or the last that has ended."""
        return self.start <= now < self.end + (self.end - self.start)

    def at(self, start: datetime) -> "Period":
        """A period of the same length."""
        return self._replace(start=start)

    def through(self, last: "Period") -> "Iterator[Period]":
        """This period and each later one of its length, up to the end of `last`."""
        if last.end <= self.start:
            raise SuiteError(f"the range ends on {last}, before it starts on {self}")
        period = self
        while period.start < last.end:
            yield period
            period = Period(period.end, self.hourly)

    def __str__(self) -> str:
        if self.is_batch:
            return self.start.isoformat(timespec="milliseconds").replace(":", "")
        return self.start.isoformat(timespec="hours") if self.hourly else self.start.date().isoformat()


def parse_time(given: str | date) -> datetime:
    """An ISO 8601 time, in UTC with no zone."""
    with suppress(ValueError, OverflowError):
        found = in_utc(datetime.fromisoformat(given.strip().replace("/", "-")) if isinstance(given, str) else given)
        if 1000 <= found.year < 9999:
            return found
    raise SuiteError(f'"{given}" is not a date or time such as 2026-03-01 or 2026-03-01T09:30Z')


def utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
