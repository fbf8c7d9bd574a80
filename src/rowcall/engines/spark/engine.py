"""Runs queries on Spark. The rows stay on the executors."""

import itertools
import uuid
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from rowcall.base.errors import QueryError, RowcallError, SourceError
from rowcall.engines.settings import EngineSettings
from rowcall.engines.spark.dialect import DIALECT
from rowcall.engines.spark.errors import explained
from rowcall.engines.spark.session import MEANINGS, Lease
from rowcall.engines.spark.table import SparkTable
from rowcall.engines.spark.values import collect
from rowcall.plan.engine import Engine, Fields, Rows, Translated
from rowcall.plan.table import Table
from rowcall.sources.source import Source


class SparkEngine(Engine):
    dialect = DIALECT

    def __init__(self, settings: EngineSettings, session: Any = None) -> None:
        super().__init__()
        self.lease = Lease.take(settings, session)
        self.cleanup.callback(self.lease.release)
        self.cleanup.callback(self._drop_views)
        self._views: set[str] = set()
        self._names = map(f"rowcall_{uuid.uuid4().hex[:12]}_{{}}".format, itertools.count())

    @property
    def session(self) -> Any:
        """With rowcall's settings in force. They wait until now so that a caller's frame keeps its meaning."""
        self.lease.hold(MEANINGS)
        return self.lease.session

    def read(self, source: Source) -> Table:
        try:
            with explained():
                table = self._read(source)
        except QueryError as error:
            raise SourceError(f"cannot read {source}: {error}") from error
        if table.typist is None:
            from rowcall.sources.text.typist import typist_for

            table.typist = typist_for(table, source)
        return table

    def _read(self, source: Source) -> Table:
        if source.frame:
            return SparkTable(self, source.frame.data)
        from rowcall.sources.files import data_files

        found = data_files(source)
        if found.format != "parquet":
            raise SourceError(f"{found.format} files cannot be read on Spark yet")
        import os

        return SparkTable(self, self.session.read.parquet(*(os.path.abspath(f.path) for f in found.files)))

    def frame(self, sql: str) -> Any:
        """The query as a DataFrame. Act on it inside `errors.explained()`."""
        with explained():
            return self.session.sql(sql)

    def fetch(self, sql: str) -> Rows:
        with explained():
            return collect(self.frame(sql))

    def register(self, frame: Any) -> str:
        """The name of a view of the frame, which lasts for the run."""
        name = next(self._names)
        with explained():
            frame.createTempView(name)
        self._views.add(name)
        return name

    def keep(self, sql: str) -> str:
        name = self.register(self.frame(sql))
        with explained():
            self.session.catalog.cacheTable(name)
        return name

    def drop(self, relation: str) -> None:
        self._views.discard(relation)
        with explained():
            self.lease.session.catalog.dropTempView(relation)

    def translate(self, sql: str, views: Mapping[str, Fields], now: datetime, predicate: bool) -> Translated:
        from rowcall.engines.spark.usersql import translate

        return translate(self.frame, sql, views, now, predicate)

    def _drop_views(self) -> None:
        with suppress(RowcallError):
            for name in list(self._views):
                self.drop(name)
