"""A suite's checks as Dagster asset checks."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Unpack

import dagster as dg

from rowcall.base.documents import RunStatus, worst
from rowcall.base.errors import SuiteError
from rowcall.base.period import Period
from rowcall.jobs.api import SuiteLike, check, suite_of
from rowcall.jobs.options import CheckOptions
from rowcall.jobs.result import Result
from rowcall.kinds.core.check import every_check
from rowcall.outputs.segments import with_segments
from rowcall.suite.column_patterns import is_pattern
from rowcall.suite.suite import Suite


def asset_checks(
    asset: dg.AssetsDefinition | dg.AssetKey | str,
    checks: SuiteLike,
    *,
    data: object = None,
    blocking: bool = True,
    **options: Unpack[CheckOptions],
) -> dg.AssetChecksDefinition:
    """An asset check for each check of a suite, and one for the whole run. They share one run of rowcall.

    They check `data`, or else the suite's own data, or else the frame that the asset returned. With `blocking`, a
    failure of severity `error` stops the assets downstream.
    """
    key = dg.AssetKey.from_coercible_or_definition(asset)
    suite = suite_of(checks, env=options.get("env"))
    whole, *names = _distinct_names([f"rowcall {options.get('name') or suite.name}", *(titles := _titles(suite))])
    takes_frame = data is None and suite.data is None

    @dg.multi_asset_check(
        name=f"{key.to_python_identifier()}_{whole}",
        specs=[
            dg.AssetCheckSpec(name, asset=key, description=description, blocking=blocking)
            for name, description in zip([whole, *names], [suite.description, *titles], strict=True)
        ],
        ins={"frame": dg.AssetIn(key=key)} if takes_frame else None,
    )
    def run(context: dg.AssetCheckExecutionContext, **inputs: Any) -> Iterator[dg.AssetCheckResult]:
        dated: CheckOptions = {"date": _date_of(context), **options}
        result = check(inputs.get("frame", data), suite, **dated)
        context.log.info(result.text())
        for name, title in zip(names, titles, strict=True):
            yield _result_of(name, title, result)
        yield _verdict(whole, result.status, result.text(), {"rows": result.rows})

    return run


def _titles(suite: Suite) -> list[str]:
    """Dagster needs the names before the run, so a check with a column pattern counts only towards the whole."""
    fixed = (
        each
        for each in suite.checks
        if each.exact_names
        or not any(is_pattern(name) for part in every_check([each]) for name in part.kind.column_names)
    )
    return list(dict.fromkeys(each.title for each in fixed))


def _distinct_names(titles: Iterable[str]) -> list[str]:
    """Dagster allows only ASCII letters, digits and `_` in a name."""
    names: dict[str, None] = {}
    for title in titles:
        name = stem = re.sub(r"[^A-Za-z0-9]+", "_", title).strip("_") or "check"
        number = 1
        while name in names:
            number += 1
            name = f"{stem}_{number}"
        names[name] = None
    return list(names)


def _date_of(context: dg.AssetCheckExecutionContext) -> str | None:
    """The day or hour of the run's partition, if its key is one."""
    with suppress(SuiteError):
        if context.has_partition_key and re.match(r"\d{4}-", context.partition_key):
            return str(Period.parse(context.partition_key))
    return None


def _result_of(name: str, title: str, result: Result) -> dg.AssetCheckResult:
    """A check that did not run, as when the source cannot be read, has the status of the whole run."""
    found = [each for each in result.checks if each.name == title]
    if not found:
        return _verdict(name, result.status, result.message, {})
    status = worst(each.weight for each in found)
    entry = next(each for each in found if each.weight == status).to_dict()
    figures = {key: entry[key] for key in ("value", "tested", "failed")}
    return _verdict(name, status, entry["message"] and with_segments(entry), figures)


def _verdict(name: str, status: RunStatus, message: str | None, figures: dict[str, Any]) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=name,
        passed=status == "pass",
        severity=dg.AssetCheckSeverity.WARN if status == "warn" else dg.AssetCheckSeverity.ERROR,
        description=message or None,
        metadata={key: value for key, value in figures.items() if value is not None},
    )
