"""The options that every job takes."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any

from rowcall.base.options import build, options_of, refuse_unknown
from rowcall.base.record import Record
from rowcall.engines.settings import EngineSettings
from rowcall.kinds.core.privacy import Privacy
from rowcall.sources.source import Source


class Options(Record):
    engine: EngineSettings = field(default_factory=EngineSettings)
    privacy: Privacy = field(default_factory=Privacy)
    reading: Source = field(default_factory=Source)  # source options, with no location

    @classmethod
    def from_keywords(cls, given: Mapping[str, Any]) -> "Options":
        """From flags or keyword arguments, such as `memory`, `private` and `delimiter`. None means unset."""
        parts: tuple[type[Record], ...] = EngineSettings, Privacy, Source
        refuse_unknown(given, [name for part in parts for name in options_of(part)], "option")
        mine = ({k: v for k, v in given.items() if k in options_of(part) and v is not None} for part in parts)
        return cls(build(EngineSettings, next(mine)), build(Privacy, next(mine)), build(Source, next(mine)))

    def source(self, data: Any, defaults: Source | None = None) -> Source:
        """A location, a mapping or a frame, with these source options over its own, and both over the defaults."""
        return self.reading.over(defaults if data is None else Source.from_option(data).over(defaults))
