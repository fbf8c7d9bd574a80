"""Which engine a run uses, and how much of the machine."""

import os
import re
from contextlib import suppress
from dataclasses import field
from typing import Any, Literal

from rowcall.base.errors import SuiteError
from rowcall.base.record import Record
from rowcall.base.spark import SparkSettings

_LEAST_MEMORY = 64 * 10**6
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class EngineSettings(Record):
    engine: Literal["duckdb", "database", "spark"] | None = None
    memory: str | None = None
    threads: int | None = None
    spark: SparkSettings | None = None
    session: Any = field(default=None, repr=False)  # a Spark session that the caller owns
    progress: bool = False

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise SuiteError('"threads" must be at least 1')
        if self.memory is not None and self.memory_bytes < _LEAST_MEMORY:
            raise SuiteError(f'"memory" must be at least 64MB, not {self.memory}')

    @property
    def wants_spark(self) -> bool:
        return self.engine == "spark" or (self.engine is None and self.session is not None)

    @property
    def memory_bytes(self) -> int:
        """The budget: by default, half of what the machine or its container allows."""
        if self.memory is None:
            return _allowed_memory() // 2
        size = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt]?)(i?)b?", self.memory.strip().lower())
        if not size:
            raise SuiteError(f'"memory" must be a size such as 2GB, not "{self.memory}"')
        return int(float(size[1]) * (1024 if size[3] else 1000) ** " kmgt".index(size[2] or " "))


def _allowed_memory() -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError), open(path) as limit:
            limits.append(int(limit.read()))
    return min(limits)
