"""What Spark knows of a micro-batch of a streaming query."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rowcall.base.errors import SourceError, SuiteError
from rowcall.engines.spark.errors import explained
from rowcall.engines.spark.session_clone import is_connect


class StreamBatch:
    def __init__(self, frame: Any, checkpoint: str | os.PathLike[str] | None) -> None:
        if not hasattr(type(frame), "isStreaming") or frame.isStreaming:
            raise SuiteError("check_batch expects the frame that foreachBatch passes, and then the batch's id")
        self.frame, self.checkpoint = frame, checkpoint

    def query_id(self) -> str:
        """Spark keeps it in the checkpoint. It outlasts a restart, and a new checkpoint has a new one."""
        checkpoint, session = self.checkpoint, self.frame.sparkSession
        with explained():
            if checkpoint:
                stored = session.read.schema("id string").json(f"{os.fspath(checkpoint).rstrip('/')}/metadata").first()
                if not (stored and stored.id):
                    raise SourceError(f"{checkpoint} is not the checkpoint of a streaming query")
                return str(stored.id)
            if not is_connect(session) and (found := session.sparkContext.getLocalProperty("sql.streaming.queryId")):
                return str(found)
        raise SuiteError(
            "cannot tell which streaming query this batch is from. Call check_batch inside foreachBatch, and on "
            "Spark Connect also pass the query's checkpointLocation as checkpoint"
        )

    @contextmanager
    def read_once(self) -> Iterator[int]:
        """Keeps the batch's rows while the block runs, and gives their number.

        Counting also runs the whole batch, without which a query that has state would not save it.
        """
        with explained():
            level = self.frame.storageLevel
        is_ours = not (level.useMemory or level.useDisk)
        try:
            with explained():
                rows = (self.frame.persist() if is_ours else self.frame).count()
            yield rows
        finally:
            if is_ours:
                self.frame.unpersist()
