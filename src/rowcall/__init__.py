"""rowcall tells you whether a table is right before anyone uses it.

Each kind of check is a function here, such as `not_null` and `mean`. Names are imported on first use.
"""

# Type checkers read `__init__.pyi` in place of this file. After a change here, run `make generate`.

import importlib
from typing import Any

__version__ = "0.1.0"

_EXPORTS = {
    "base.documents": ("RunStatus",),
    "base.errors": ("CheckError", "RowcallError", "SourceError", "SuiteError"),
    "jobs.accept": ("accept",),
    "jobs.api": ("check", "measure"),
    "jobs.compare": ("Comparison", "Comparisons", "compare"),
    "jobs.decisions": ("Decisions",),
    "jobs.dry_run": ("DryRun", "dry_run"),
    "jobs.history": ("Runs", "history"),
    "jobs.options": ("CheckOptions", "CommonOptions"),
    "jobs.profile": ("profile",),
    "jobs.profile.column": ("ColumnProfile",),
    "jobs.profile.findings": ("Finding",),
    "jobs.profile.many": ("Profiles", "profile_tables"),
    "jobs.profile.result": ("Profile",),
    "jobs.project": ("check_project",),
    "jobs.report": ("TeamReport", "report"),
    "jobs.result": ("Result", "Summary"),
    "jobs.snooze": ("snooze",),
    "jobs.states": ("States",),
    "jobs.stream": ("check_batch",),
    "jobs.suggest": ("suggest",),
    "jobs.suggest.result": ("Suggestion",),
    "jobs.tally": ("Tally", "tally"),
    "kinds.core.check": ("Check", "Checks"),
    "kinds.core.custom": ("Function",),
    "kinds.core.data": ("Data",),
    "kinds.core.evaluate": ("CheckResult",),
    "kinds.core.metric": ("Metric", "Share"),
    "kinds.core.outcome": ("Status",),
    "kinds.core.rule": ("Rule",),
    "plan.aggregates": ("Aggregate", "Count", "Extreme", "Moments", "Spread", "Sum"),
    "plan.column": ("Column",),
    "plan.expr": ("Expr",),
    "plan.types": ("BIGINT", "BOOLEAN", "DOUBLE", "TEXT", "DataType"),
    "plan.value_counts": ("Top",),
    "suite.find_project": ("load_project",),
    "suite.load": ("load_suite",),
    "suite.project": ("Project",),
    "suite.suite": ("Suite",),
}


def __getattr__(name: str) -> Any:
    if module := next((module for module, names in _EXPORTS.items() if name in names), None):
        return getattr(importlib.import_module(f"rowcall.{module}"), name)
    from rowcall.base.wording import did_you_mean
    from rowcall.kinds.core.check import KINDS
    from rowcall.kinds.core.factory import factory

    if name in KINDS:
        return factory(KINDS[name])
    if name == "__all__":  # without users' own kinds
        return [each for each in __dir__() if each not in KINDS or KINDS[each].__module__.startswith("rowcall.")]
    raise AttributeError(f'rowcall has no "{name}".{did_you_mean(name, __dir__())}')


def __dir__() -> list[str]:
    from rowcall.kinds.core.check import KINDS

    return sorted([*KINDS, *(name for names in _EXPORTS.values() for name in names)])
