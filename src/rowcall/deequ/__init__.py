"""PyDeequ's interface, on rowcall's engines. Its modules and names are imported on first use."""

import importlib
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from rowcall.deequ import analyzers as analyzers
    from rowcall.deequ import anomaly_detection as anomaly_detection
    from rowcall.deequ import checks as checks
    from rowcall.deequ import dqdl as dqdl
    from rowcall.deequ import metrics as metrics
    from rowcall.deequ import profiles as profiles
    from rowcall.deequ import repository as repository
    from rowcall.deequ import scala_utils as scala_utils
    from rowcall.deequ import suggestions as suggestions
    from rowcall.deequ import verification as verification
    from rowcall.deequ.analyzers import AnalysisRunner
    from rowcall.deequ.checks import Check, CheckLevel
    from rowcall.deequ.profiles import ColumnProfilerRunner

# Scripts give these to Spark as `spark.jars.packages` and `spark.jars.excludes`. There is no jar to fetch.
deequ_maven_coord = ""
f2j_maven_coord = "net.sourceforge.f2j:arpack_combined_all"

_EXPORTS = {
    "AnalysisRunner": "analyzers", "Check": "checks", "CheckLevel": "checks", "ColumnProfilerRunner": "profiles",
}  # fmt: skip
__all__ = [
    "AnalysisRunner", "Check", "CheckLevel", "ColumnProfilerRunner", "PyDeequSession", "deequ_maven_coord",
    "f2j_maven_coord",
]  # fmt: skip
_MODULES = (
    "analyzers", "anomaly_detection", "checks", "dqdl", "metrics", "profiles", "repository", "scala_utils",
    "suggestions", "verification",
)  # fmt: skip


class PyDeequSession:
    """Makes runners and checks for one Spark session, or for None."""

    def __init__(self, spark_session: Any) -> None:
        self._session = spark_session

    def createColumnProfileRunner(self) -> "ColumnProfilerRunner":
        return cast("ColumnProfilerRunner", _load("ColumnProfilerRunner")(self._session))

    def createAnalysisRunner(self) -> "AnalysisRunner":
        return cast("AnalysisRunner", _load("AnalysisRunner")(self._session))

    def createCheck(self, level: "CheckLevel", description: str, constraints: Any = None) -> "Check":
        return cast("Check", _load("Check")(self._session, level, description, constraints))


def _load(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{name}")
    if name in _EXPORTS:
        return getattr(_load(_EXPORTS[name]), name)
    raise AttributeError(f'{__name__} has no "{name}"')


if not TYPE_CHECKING:  # so that a type checker refuses a misspelt name
    __getattr__ = _load
