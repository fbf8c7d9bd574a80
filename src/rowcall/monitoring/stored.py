"""Keeps `monitor`'s statistics in the history, so that a daily run reads only the new period.

    HISTORY/SUITE/statistics/SERIES/MONITOR/LAST_PERIOD.FIRST_PERIOD.NANOSECONDS.RANDOM.json

A file has the periods that one run read. Of several files that have a period, the newest counts. The values of
identifiers are stored as digests, and the sizes of private numbers are not stored. Where every column is private, no
segments are stored: a digest of one of a few categories would be easy to guess.
"""

import os
import re
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rowcall.base.documents import FORMAT, Document
from rowcall.base.errors import SourceError
from rowcall.base.period import Period
from rowcall.monitoring.judge import ENOUGH, span
from rowcall.monitoring.measures import Measure
from rowcall.monitoring.statistics import Digest, OpenFinding, PeriodStatistics, Segment, Series, Shift, Statistics
from rowcall.segments.conditions import stored_finding
from rowcall.sources import storage
from rowcall.sources.working_copies import for_each
from rowcall.tracking.store import read_document, write_document

_NAME = re.compile(r"/([\dT-]+)\.([\dT-]+)\.(\d+)\.\w+\.json$")


class _File(NamedTuple):
    written: int
    first: Period
    last: Period
    path: str


class Store:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        named = ((_NAME.search(file.path), file.path) for file in storage.find(folder))
        self.files = sorted(_File(int(m[3]), Period.parse(m[2]), Period.parse(m[1]), path) for m, path in named if m)

    def newest(self, period: Period) -> Period | None:
        """The last stored period up to this one, as far as the files' names tell."""
        return max((f.last for f in self.files if f.last <= period and f.last.hourly == period.hourly), default=None)

    def load(self, statistics: Statistics, period: Period) -> None:
        """Add the stored periods by which this one is judged."""
        files = [file for file in self.files if file.first < period and file.last.hourly == period.hourly]
        recent = [file for file in files if file.last.start >= period.start - span(period.hourly)]
        wanted = recent if len(recent) >= ENOUGH else files[-4 * ENOUGH :]
        documents = for_each(_read, [f.path for f in wanted], at_once=not storage.is_local(self.folder), threads=16)
        for file, document in zip(wanted, documents, strict=True):
            try:
                _add(statistics, document, period)
            except (KeyError, IndexError, TypeError, ValueError) as error:
                raise SourceError(f"{file.path} is damaged: remove it, or restore it from a backup") from error

    def save(self, statistics: Statistics, period: Period) -> None:
        """Write this period, and any earlier ones that were read with it."""
        periods = sorted(p for p, own in statistics.periods.items() if p <= period and not own.is_stored)
        if periods := [each for each in periods if statistics.rows(each)]:
            name = f"{periods[-1]}.{periods[0]}.{time.time_ns():020}.{os.urandom(4).hex()}.json"
            write_document(f"{self.folder}/{name}", _document(statistics, periods))
            for each in periods:
                statistics.periods[each].is_stored = True


def _read(path: str) -> Document:
    return read_document(path, measures=list, segments=list, periods=dict)


def _document(statistics: Statistics, periods: Sequence[Period]) -> Document:
    """`series` has two lists of positions: in `measures`, and in `segments`. A period has a value for each series."""
    matrix, layout = statistics.matrix(periods)[:-1], statistics.layout
    is_private = np.array([each.measure.column in statistics.private for each in statistics.series])
    is_private &= layout.what == "size"
    if statistics.hides_segments:
        is_private |= layout.is_segment | (layout.what == "counted")
    is_implied = layout.is_segment & ~np.nan_to_num(matrix).any(axis=1) & ~matrix[layout.whole].any(axis=1)
    is_kept = ~np.isnan(matrix).all(axis=1) & ~is_implied & ~is_private
    followed = [statistics.positions[f.series] for p in periods for f in statistics.periods[p].open_findings]
    is_kept[[at for at in followed if not is_private[at]]] = True
    kept = [statistics.series[at] for at in np.flatnonzero(is_kept)]
    places = {series: i for i, series in enumerate(kept)}
    measures = {measure: i for i, measure in enumerate(dict.fromkeys(each.measure for each in kept))}
    segments = {segment: i for i, segment in enumerate(dict.fromkeys(each.segment for each in kept))}

    def written(segment: Segment) -> list[Any]:
        return [segment.column, Digest.of(segment.value) if segment.column in statistics.identifiers else segment.value]

    def of_period(own: PeriodStatistics, values: list[float]) -> Document:
        lasting = [
            [places[each.series], each.usual, each.level, str(each.since), stored_finding(each.document)]
            for each in own.open_findings
            if each.series in places
        ]
        return {
            "values": [None if x != x else int(x) if x.is_integer() else round(x, 4) for x in values],
            "schema": own.schema,
            "usual_schema": own.usual_schema,
            "open_findings": lasting,
            "ended": [shift.column for shift in own.ended],
        }

    columns = matrix[is_kept].T.tolist()
    return {
        "format": FORMAT,
        "measures": list(map(list, measures)),
        "segments": [segment and written(segment) for segment in segments],
        "identifiers": sorted(statistics.identifiers),
        "series": [[measures[each.measure] for each in kept], [segments[each.segment] for each in kept]],
        "periods": {str(p): of_period(statistics.periods[p], each) for p, each in zip(periods, columns, strict=True)},
    }


def _add(statistics: Statistics, document: Document, before: Period) -> None:
    measures, identifiers = [Measure(*each) for each in document["measures"]], set(document["identifiers"])
    statistics.identifiers |= identifiers
    segments = [
        each and Segment(each[0], Digest(each[1]) if each[0] in identifiers else each[1])
        for each in document["segments"]
    ]
    series = [Series(measures[m], segments[s]) for m, s in zip(*document["series"], strict=True)]
    positions = [statistics.position(*each) for each in series]
    for name, stored in document["periods"].items():
        if (period := Period.parse(name)) < before:
            own = statistics.periods[period] = PeriodStatistics(stored["schema"])
            own.is_stored, own.usual_schema = True, stored["usual_schema"]
            own.ended = [Shift(period, period, column) for column in stored["ended"]]
            own.open_findings = [
                OpenFinding(series[at], usual, level, Period.parse(since), finding)
                for at, usual, level, since, finding in stored["open_findings"]
            ]
            statistics.put([period], positions, np.array(stored["values"], dtype=float))
