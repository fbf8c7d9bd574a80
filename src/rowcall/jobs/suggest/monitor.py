"""The `monitor` check of a suggested suite: its date column, its baseline, and what it needs to pass today."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Any

from rowcall.base.errors import SourceError
from rowcall.base.period import Period
from rowcall.jobs.profile.relationships import ProfiledColumn
from rowcall.jobs.profile.table import Survey
from rowcall.jobs.suggest.candidate import Candidate
from rowcall.jobs.suggest.numbers import is_measurement, is_named, is_signed
from rowcall.kinds.core.baseline import AVERAGES
from rowcall.kinds.core.evaluate import CheckResult, evaluate
from rowcall.kinds.core.monitor_run import ENDED
from rowcall.kinds.core.run import Run
from rowcall.monitoring import baseline
from rowcall.monitoring.periods import best_date_column
from rowcall.plan import steps
from rowcall.sources.dated import Dates, has_date_in_location

_NO_ARRIVAL = r"birth\w*|born|dob|due|expir\w*|until|valid"  # such dates do not say when a row came
_ENOUGH_VALUES = 8
_LONGEST_BATCH, _ROWS_A_DAY = 100, 100  # in days, and in rows
_LONG_AGO = timedelta(days=90)


def monitor_rule(
    run: Run, survey: Survey, dates: Dates, laws: Sequence[Candidate], keys: set[str]
) -> tuple[list[Candidate], bool]:
    """The check, and whether it watches the source's days. `laws` are the suite's other checks."""
    if not survey.rows:
        return [], False
    run, in_folders = run.replace(dates=dates), has_date_in_location(dates.source)
    column = None if in_folders else dates.source.date_column or _date_column(run, survey)
    options = _for_days(run, column) if column or in_folders else None
    has_past = options is not None
    if options is None:  # a source that was given as dated is watched even so, since its past will grow
        options = {"date_column": dates.source.date_column}
    # A file or a frame may be replaced as a whole, and its own earlier days are then as wrong as its last.
    only_grows = in_folders or bool(run.source.url or dates.source.date_column) or _is_archive(survey, column)
    if not (has_past and only_grows):
        options["baseline"] = _baseline(run, survey, laws, keys)
    is_dated = has_past or in_folders or bool(dates.source.date_column)
    reasons = ["each day is like the days before it"] * is_dated
    reasons += ["no figure is far from this baseline"] * bool(options.get("baseline"))
    delay = '. The data is behind now, which "late" takes as normal' * bool(options.get("late"))
    return [Candidate("monitor", "monitor", options, ", and ".join(reasons) + delay)] * bool(reasons), is_dated


def _date_column(run: Run, survey: Survey) -> str | None:
    """The column that says when each row came, if there is one."""
    name = steps.run(run.table, lambda: best_date_column(run.table, run.now))
    profile = next((each for each in survey.columns if each.name == name), None)
    if not profile or profile.hidden or profile.missing > 0.01 * profile.rows or is_named(profile, _NO_ARRIVAL):
        return None
    return name


def _is_archive(survey: Survey, column: str | None) -> bool:
    """Whether it has too many days to be one batch, and enough rows in each for `monitor` to see a fault."""
    dates = next((each for each in survey.columns if each.name == column), None)
    if not (dates and isinstance(dates.min, date) and isinstance(dates.max, date)):
        return False
    days = (dates.max - dates.min).days
    return days > _LONGEST_BATCH and survey.rows >= _ROWS_A_DAY * days


def _for_days(run: Run, column: str | None) -> dict[str, Any] | None:
    """Options with which `monitor` passes on the newest day. None if there are too few days to judge that."""
    options: dict[str, Any] = {"date_column": column}
    result = _tried(run, options)
    if result.status == "error" and run.dates and run.dates.source.date_column:
        raise SourceError(f"date_column: {result.message}")
    if result.status not in ("pass", "fail") and "change" not in result.details:
        return None
    day, found = Period.parse(result.period), result.findings
    behind = next((each["value"] for each in found if each["what"] == "lateness"), None)
    if _has_ended(day, behind, run.now):
        options["late"] = False
    elif behind is not None:
        options["late"] = f"{behind + 1}d"
    if "change" in result.details or any(each["what"] != "lateness" for each in found):
        options["unusual_days"] = [str(day)]
    return options if _tried(run, options).weight == "pass" else None


def _has_ended(newest: Period, days_behind: int | None, now: datetime) -> bool:
    return now - newest.end > _LONG_AGO or (days_behind or 0) > ENDED.days


def _tried(run: Run, options: dict[str, Any]) -> CheckResult:
    check = Candidate("monitor", "monitor", options, "").check
    return steps.run(run.table, lambda: evaluate(check, run))


def _baseline(run: Run, survey: Survey, laws: Sequence[Candidate], keys: set[str]) -> dict[str, Any] | None:
    """The figures that no law pins down already."""
    strict = [each for each in laws if not each.warns and not each.options.get("mostly")]
    pinned = {each.key for each in strict}
    pinned |= {("above 0", each.key[1]) for each in strict if each.rule == "domain" and each.options["at_least"]}
    pinned |= {("complete", name) for each in strict if each.kind == "primary_key" for name in each.options["columns"]}
    # A daily job names dt=2026-03-01 in its path, and then has no such column.
    left_out = {*run.table.ambiguous, *(run.table.names[index] for index in run.table.folders)}
    named = [each for each in survey.profiled if not each.profile.in_list and each.profile.name not in left_out]
    wanted = [(figure, each.profile.name) for each in named for figure in _figures(each, pinned, keys)]
    has_values = any(each.top_level and not each.type.is_nested for each in survey.columns)
    has_key = any(each.rule in ("key", "duplicates") for each in strict)
    if survey.rows > 1 and has_values and survey.is_whole and not has_key:
        wanted.insert(0, ("repeats", ""))
    found: dict[str, Any] = {}
    for (figure, name), reading in steps.run(run.table, lambda: baseline.measure(run.table, wanted)).items():
        value = float(f"{reading.value:.2g}") if figure in AVERAGES or reading.value < 0.9 else reading.value
        if figure == "repeats":
            found[figure] = value
        elif _can_tell(figure, value):
            found.setdefault(figure, {})[name] = round(value, 2) if figure not in AVERAGES and value >= 0.9 else value
    return {"rows": survey.rows, **found} if found else None


def _can_tell(figure: str, value: float) -> bool:
    """Whether a fault could move the figure. A share that is large already has little room to rise."""
    if figure in AVERAGES:
        return 1e-300 < value < 1e300
    return figure == "negatives" or value < (0.95 if figure == "nulls" else 0.5)


def _figures(profiled: ProfiledColumn, pinned: set[tuple[str, Any]], keys: set[str]) -> Iterator[str]:
    profile = profiled.profile
    rules = {rule for rule, column in pinned if column == profile.name}
    if "complete" not in rules:
        yield "nulls"
    # Text of any format becomes dates once the suite has its `date_format`.
    is_retyped = profiled.column.typeless or profile.inferred_type.is_temporal
    may_change_type = is_retyped and (profile.inferred_type != profile.type or profile.unclear)
    if profile.present < _ENOUGH_VALUES or may_change_type:
        return
    if profile.is_text and not rules & {"categories", "pattern"}:
        yield "padded"
        yield from ["upper_case", "lower_case"] * (profile.inferred_type == profile.type)
        yield from ["length"] * (profile.distinct > 1 and not is_named(profile, "month|season|holiday"))
    elif profile.type.is_number and not profile.hidden:
        measures = profile.name not in keys and is_measurement(profiled)
        if "above 0" not in rules and (profile.distinct > 3 or ("domain" not in rules and profile.min > 0)):
            yield "zeros"
        if not rules & {"sign", "domain"} and (profile.negative or not is_signed(profile) or profile.min > 0):
            yield "negatives"
        yield from ["size"] * (measures and profile.present - profile.zeros >= _ENOUGH_VALUES)
