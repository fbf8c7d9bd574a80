"""Finds or starts a session, and applies the settings that answers depend on for the length of a run."""

import logging
import os
import shutil
import sys
import tempfile
import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from rowcall.base.errors import QueryError, RowcallError, SourceError, require
from rowcall.base.secrets import is_secret_name, parse_location
from rowcall.base.spark import SparkSettings
from rowcall.engines.settings import EngineSettings
from rowcall.engines.spark import session_clone
from rowcall.engines.spark.errors import explained

# These are every version's defaults, so they need setting only where a session has changed them.
_DEFAULTS = {
    "spark.sql.caseSensitive": "false",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
    "spark.sql.decimalOperations.allowPrecisionLoss": "true",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
}
RUN_SETTINGS = _DEFAULTS | {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "false",
    "spark.sql.variable.substitute": "false",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.legacy.ctePrecedencePolicy": "CORRECTED",
    "spark.sql.jsonGenerator.ignoreNullFields": "false",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    **{
        f"spark.sql.{what}RebaseModeIn{way}": "CORRECTED"
        for what in ("parquet.datetime", "parquet.int96", "avro.datetime")
        for way in ("Read", "Write")
    },
    # Without it a cached result keeps all its shuffle partitions, however few its rows.
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
}
_ESSENTIAL = ("spark.sql.session.timeZone", "spark.sql.ansi.enabled")

CONNECT_SECONDS = 20
_HEAP_SHARE = 0.7
_LEAST_HEAP = 512  # MiB

_lock = threading.RLock()
_leases: "dict[int, Lease]" = {}


class Lease:
    """The session that a run's settings are made in.

    That is a clone of the caller's session. A session that rowcall started, or one that cannot be cloned, is used
    itself, by the runs of any number of threads. The last to leave stops it, or puts it back as it was.
    """

    def __init__(self, session: Any, started: bool = False, cloned_from: Any = None) -> None:
        self.session, self._started, self._cloned_from = session, started, cloned_from
        self._users = 0
        self._before: dict[str, str | None] = {}
        self.applied: dict[str, str] = {}
        self.refused: set[str] = set()

    @classmethod
    def take(cls, settings: EngineSettings, session: Any) -> "Lease":
        """Leases the given session. Without one, it takes the running session or starts a new one."""
        require("pyspark", "spark")
        with _lock:
            master = settings.spark.master if settings.spark else None
            session = session or (None if master and master.startswith("sc://") else _running())
            if session is None:
                lease = cls(_start(settings), started=True)
            elif id(session) in _leases:
                lease = _leases[id(session)]
            elif clone := session_clone.clone_of(session, _view_name()):
                lease = cls(clone, cloned_from=session)
            else:
                lease = cls(session)
            _leases[id(lease.session)] = lease
            lease._users += 1
            for logger in _loggers():
                logger.addFilter(_discard_record)
            return lease

    @property
    def has_one_user(self) -> bool:
        return self._users == 1

    def configure(self, conf: Mapping[str, str], override: bool = False) -> None:
        """Applies the settings that this lease has not set yet. With `override`, it changes the others too."""
        with _lock:
            for key, value in conf.items():
                if key not in self.applied or (override and self.applied[key] != value):
                    self._set(key, value)
                    self.applied[key] = value

    def _set(self, key: str, value: str) -> None:
        """Databricks serverless lets only a few settings be read or set. The others keep their defaults there."""
        before = None
        try:
            with explained():
                before = self.session.conf.get(key, None)
                if (before or _DEFAULTS.get(key)) != value:
                    self.session.conf.set(key, value)
                    self._before.setdefault(key, before)
        except QueryError as error:
            if RUN_SETTINGS.get(key) != value or key in _ESSENTIAL or (before and key in _DEFAULTS):
                raise QueryError(f"this needs {key}={value}, which the Spark session refuses: {error}") from error
            self.refused.add(key)

    def configure_modifiable(self, conf: Mapping[str, str]) -> None:
        """Applies the settings that a running session can still change. Most cannot."""
        with explained():
            self.configure({key: value for key, value in conf.items() if self.session.conf.isModifiable(key)})

    def for_caller(self, frame: Any) -> Any:
        """The frame's rows, as a checkpoint in the session that the caller knows."""
        frame = session_clone.checkpointed(frame)
        return session_clone.hand_back(self._cloned_from, frame, _view_name()) if self._cloned_from else frame

    def release(self) -> None:
        with _lock, suppress(RowcallError), explained():  # a session that has died need not be restored
            self._users -= 1
            if self._users:
                return
            del _leases[id(self.session)]
            for logger in () if _leases else _loggers():
                logger.removeFilter(_discard_record)
            if self._cloned_from:
                session_clone.close(self.session)
                return
            if self._started:
                kept = {name: value for name, value in os.environ.items() if name.startswith("SPARK_")}
                self.session.stop()
                os.environ.update(kept)  # stopping a Connect session forgets SPARK_REMOTE
                return
            for key, value in self._before.items():
                self.session.conf.unset(key) if value is None else self.session.conf.set(key, value)


def _view_name() -> str:
    return f"rowcall_{uuid.uuid4().hex}"


def _loggers() -> list[logging.Logger]:
    """PySpark 4 logs each failed query with a traceback, and with the value that it stumbled on."""
    try:
        from pyspark.logger import PySparkLogger
    except ImportError:
        return []
    return [PySparkLogger.getLogger(f"{api}QueryContextLogger") for api in ("SQL", "DataFrame")]


def _discard_record(record: logging.LogRecord) -> bool:
    return False


def _running() -> Any:
    from pyspark.errors import PySparkRuntimeError

    for module in ("pyspark.sql.connect.session", "pyspark.sql.session"):
        if module in sys.modules:
            with suppress(PySparkRuntimeError):
                return sys.modules[module].SparkSession.active()
    return None


def _start(settings: EngineSettings) -> Any:
    wanted = settings.spark or SparkSettings()
    address = wanted.master or os.environ.get("SPARK_REMOTE", "")
    secrets = [
        *parse_location(address).secrets,
        *(value for name, value in wanted.conf.items() if is_secret_name(name)),
    ]
    try:
        with explained(secrets):
            return _connect(address, wanted) if address.startswith("sc://") else _launch(settings, wanted)
    except (QueryError, SourceError) as error:
        raise RowcallError(f"Spark did not start: {error}") from error


def _connect(address: str, wanted: SparkSettings) -> Any:
    """Checks first that the server answers, because the client would retry for ten minutes."""
    grpc = require("grpc", "spark")
    from pyspark.sql.connect import client
    from pyspark.sql.connect.session import SparkSession

    channels = getattr(client, "DefaultChannelBuilder", client.ChannelBuilder)(address)
    with channels.toChannel() as channel:
        try:
            grpc.channel_ready_future(channel).result(timeout=CONNECT_SECONDS)
        except grpc.FutureTimeoutError:
            raise RowcallError(f"no Spark Connect server answers at {channels.endpoint}") from None
    session = SparkSession.builder.remote(address).create()
    if wanted.jars:
        session.addArtifacts(*wanted.jars)
    return session


def _launch(settings: EngineSettings, wanted: SparkSettings) -> Any:
    from pyspark.sql import SparkSession

    if not (os.environ.get("JAVA_HOME") or shutil.which("java") or _is_submitted()):
        raise RowcallError("Spark needs Java 17 or later: install it, or set JAVA_HOME")
    return SparkSession.builder.config(map=launch_properties(settings, wanted)).getOrCreate()


def launch_properties(settings: EngineSettings, wanted: SparkSettings) -> dict[str, str]:
    """Under spark-submit, the master and the resources are those that it was given."""
    conf = {"spark.ui.showConsoleProgress": str(settings.progress).lower()}
    if _has_metastore(wanted):
        conf["spark.sql.catalogImplementation"] = "hive"
    if _is_submitted():
        return conf | dict(wanted.conf)
    conf |= {"spark.app.name": "rowcall", "spark.log.level": "OFF"}  # a failed task's log can quote the data
    is_configured = any(os.path.exists(f"{folder}/spark-defaults.conf") for folder in _conf_folders())
    if wanted.master.startswith("local") if wanted.master else not is_configured:
        conf |= {
            "spark.master": f"local[{settings.threads or '*'}]",
            "spark.driver.memory": f"{max(int(settings.memory_bytes * _HEAP_SHARE) // 2**20, _LEAST_HEAP)}m",
            "spark.sql.shuffle.partitions": "32",
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",  # or the driver would listen on the network, with no login
        }
        if not _has_metastore(wanted):  # or an empty one would be left in the working folder
            conf["spark.sql.warehouse.dir"] = f"{tempfile.gettempdir()}/rowcall-warehouse-{os.getuid()}"
    if (wanted.master or "").startswith("spark://") and wanted.num_executors:  # a standalone master counts cores
        cores = wanted.executor_cores or 1
        conf |= {"spark.executor.cores": str(cores), "spark.cores.max": str(cores * wanted.num_executors)}
    return conf | wanted.properties()


def _is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _has_metastore(wanted: SparkSettings) -> bool:
    """Without one, Hive support would make a new metastore in the working folder."""
    sites = [f"{folder}/hive-site.xml" for folder in (".", *_conf_folders())]
    named = any("hive.metastore" in key or "javax.jdo" in key for key in wanted.conf)
    return named or any(map(os.path.exists, ["metastore_db", *sites]))


def _conf_folders() -> list[str]:
    folders = [os.environ.get(f"{name}_CONF_DIR") for name in ("SPARK", "HADOOP", "HIVE")]
    return list(filter(None, [*folders, (home := os.environ.get("SPARK_HOME")) and f"{home}/conf"]))
