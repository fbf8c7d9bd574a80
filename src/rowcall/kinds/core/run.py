"""What the checks of one run share."""

from collections.abc import Callable, Mapping
from dataclasses import field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from rowcall.base.record import Record
from rowcall.kinds.core.privacy import Masker
from rowcall.plan.table import Table
from rowcall.sources.dated import Dates
from rowcall.sources.engine import SourceEngine
from rowcall.sources.source import Source

if TYPE_CHECKING:
    from rowcall.tracking.past import Past


class Run(Record):
    engine: SourceEngine
    table: Table
    source: Source
    now: datetime  # in UTC, with no zone
    masker: Masker
    allow_empty: bool = False
    key: tuple[str, ...] = ()  # the columns of the suite's `primary_key` check, shown beside examples
    refs: Mapping[str, Source] = field(default_factory=dict)  # further tables that SQL may name
    past: "Past | None" = None
    dated: Callable[[Source], Source] = field(default=lambda source: source)  # fills in {date:…}
    finds_segments: bool = False
    dates: Dates | None = None  # for a run of a suite
    translations: dict[Any, Any] = field(default_factory=dict)
