"""The engines that run a plan. The command calls `warm_up` before its other imports, so this module has none."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from os import PathLike

    from rowcall.engines.settings import EngineSettings
    from rowcall.engines.spark.batches import StreamBatch
    from rowcall.sources.engine import SourceEngine
    from rowcall.sources.source import Source


def warm_up() -> None:
    """Begin to open the default engine on another core."""
    from rowcall.engines.duckdb import warmup

    warmup.connect_ahead()


def reusing(spares: list[Any]) -> "AbstractContextManager[None]":
    """In the block, the default engine keeps in a list what the next run with the same settings can use again."""
    from rowcall.engines.duckdb import warmup

    return warmup.reusing(spares)


def stream_batch(frame: Any, checkpoint: "str | PathLike[str] | None") -> "StreamBatch":
    """What the frame's engine knows of it as one batch of a stream."""
    from rowcall.engines.spark.batches import StreamBatch

    return StreamBatch(frame, checkpoint)


def start(settings: "EngineSettings", *sources: "Source") -> "SourceEngine":
    """The engine that the settings name. A Spark frame among the sources brings its own session."""
    frames = [source.frame.data for source in sources if source.frame and source.frame.library == "pyspark"]
    if frames or settings.wants_spark:
        from rowcall.engines.spark.engine import SparkEngine

        return SparkEngine(settings, frames[0].sparkSession if frames else settings.session)
    from rowcall.engines.duckdb.engine import DuckDBEngine

    return DuckDBEngine(settings)
