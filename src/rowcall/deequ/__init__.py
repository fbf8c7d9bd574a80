"""PyDeequ's interface, on rowcall's engines. Its modules and names are imported on first use."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rowcall.deequ.analyzers import AnalysisRunner as AnalysisRunner
    from rowcall.deequ.checks import Check as Check
    from rowcall.deequ.checks import CheckLevel as CheckLevel
    from rowcall.deequ.profiles import ColumnProfilerRunner as ColumnProfilerRunner

# Scripts give these to Spark as `spark.jars.packages` and `spark.jars.excludes`. There is no jar to fetch.
deequ_maven_coord = ""
f2j_maven_coord = "net.sourceforge.f2j:arpack_combined_all"

_MODULES = (
    "analyzers", "anomaly_detection", "checks", "metrics", "profiles", "repository", "suggestions", "verification",
)  # fmt: skip
_EXPORTS = {
    "AnalysisRunner": "analyzers", "Check": "checks", "CheckLevel": "checks", "ColumnProfilerRunner": "profiles",
}  # fmt: skip
__all__ = [
    "AnalysisRunner", "Check", "CheckLevel", "ColumnProfilerRunner", "PyDeequSession", "deequ_maven_coord",
    "f2j_maven_coord",
]  # fmt: skip


class PyDeequSession:
    """Makes runners and checks for one Spark session, or for None."""

    def __init__(self, spark_session: Any) -> None:
        self._session = spark_session

    def createColumnProfileRunner(self) -> Any:
        return __getattr__("ColumnProfilerRunner")(self._session)

    def createAnalysisRunner(self) -> Any:
        return __getattr__("AnalysisRunner")(self._session)

    def createCheck(self, level: "CheckLevel", description: str, constraints: Any = None) -> Any:
        return __getattr__("Check")(self._session, level, description, constraints)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{name}")
    if name in _EXPORTS:
        return getattr(__getattr__(_EXPORTS[name]), name)
    raise AttributeError(f'{__name__} has no "{name}"')
