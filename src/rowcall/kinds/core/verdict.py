"""Judges a metric's values by bounds and by their past."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

from rowcall.base.errors import CheckError
from rowcall.base.wording import listing, percent, plural, readable, rounded
from rowcall.kinds.core.bounds import Bounds
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.groups import are_hidden, group_labels
from rowcall.kinds.core.outcome import Outcome, Status
from rowcall.kinds.core.privacy import PRIVATE
from rowcall.plan.aggregates import Answer
from rowcall.plan.grouped_values import cells_of, groups_of
from rowcall.plan.types import DataType

if TYPE_CHECKING:
    from rowcall.kinds.core.anomalies import Anomalies

LISTED_GROUPS = 1000  # under `failed_groups`
_NAMED_GROUPS = 5  # in a message
Band = dict[str, float | None]  # the `low`, `high` and `expected` values, as the history predicts them


class Measure(Protocol):
    """What a message needs to know of a metric."""

    kind: ClassVar[str]
    value_prefix: ClassVar[str]

    def format_value(self, value: Any) -> str: ...


class _Verdict(NamedTuple):
    status: Status
    band: Band | None = None
    needed: int = 0  # further runs before `anomaly` can judge
    unusual: bool = False
    change: dict[str, str] | None = None  # `what` it is and `since` when, for a value that is or was unusual
    small: bool = False  # a group with too few rows for `anomaly`

    def changed(self, what: str) -> bool:
        return self.change is not None and self.change["what"] == what


_PASS, _FAIL, _EMPTY = _Verdict("pass"), _Verdict("fail"), _Verdict("empty")


def judge(
    metric: Measure,
    check: Check,
    data: Data,
    values: Answer,
    shown: Answer,
    stored_as: Callable[[int], DataType | None] = lambda at: None,
    rows: Answer | None = None,
    totals: Counter[Status] | None = None,
) -> Outcome:
    """Judge `values`, and report `shown`, which are the same values masked. `rows` has the size of each group.

    `stored_as` gives the argument of `Bounds.are_met_by` for the value at an index. If `values` has only some of the
    groups, `totals` counts them all by their status.
    """
    groups = groups_of(values)
    cells, visible = cells_of(values, groups), cells_of(shown, groups)
    names = group_labels(check, data, groups) if check.by else [""]
    anomalies, absent = None, {}
    if check.anomaly:
        from rowcall.kinds.core.anomalies import Anomalies

        assert data.run.past
        sizes = dict(zip(names, cells_of(rows, groups), strict=True)) if rows else {}
        anomalies = Anomalies(check, data.run.past, sizes)
        absent = anomalies.absent() if check.by else {}
        # The history may hold names from before their column was private.
        earlier = group_labels(check, data, [(name,) * len(check.by) for name in absent]) if absent else []
        if visible != cells or are_hidden(names) or are_hidden(earlier):
            raise CheckError(
                "anomaly needs a history of values, and those of private or personal columns are not stored"
            )
    # There may be millions of groups, so those that clearly pass get no verdict of their own.
    to_test = range(len(cells)) if anomalies else (check.bounds or Bounds()).indexes_to_test(cells)
    verdicts = {at: _verdict(check, anomalies, names[at], cells[at], stored_as(at)) for at in to_test}
    small = sum(verdict.small for verdict in verdicts.values()) + sum(not each.change for each in absent.values())
    for name, finding in absent.items():
        if finding.change:
            verdicts[len(names)] = _Verdict("fail", unusual=True, change=finding.change)
            names, visible = [*names, name], [*visible, 0 if metric.kind == "row_count" else None]
    failing = [at for at, verdict in verdicts.items() if verdict.status == "fail"]
    failing.sort(key=lambda at: not verdicts[at].changed("absent"))  # these are named first
    empty = [at for at, verdict in verdicts.items() if verdict.status == "empty"]
    empty.sort(key=lambda at: bool(verdicts[at].needed))
    all_small = bool(small and values) and all(verdict.small for verdict in verdicts.values())
    status: Status = "fail" if failing else "empty" if empty or not values or all_small else "pass"
    warns = status == "empty" and bool(values) and all(verdicts[at].needed or verdicts[at].change for at in empty)
    new_level = warns and bool(empty) and not any(verdicts[at].needed for at in empty)

    def describe(at: int) -> str:
        return _describe(metric, check, data, visible[at], verdicts.get(at, _PASS))

    is_private = PRIVATE in visible
    wanted = [str(check.bounds or "")]
    details: dict[str, Any] = {}
    counts: dict[str, Any] = {}
    if not check.by:
        message, value = describe(0), _stored(visible[0])
        if band := verdicts.get(0, _PASS).band:
            details["band"] = band
            wanted.append(f"within its usual range ({_range(metric, band, _digits(metric, band))})")
    else:
        listed = failing or empty
        tested, failed = (totals.total(), totals["fail"]) if totals else (len(names), len(failing))
        count = totals[status] if totals else len(listed)
        named = [f"{names[at]}: {describe(at)}" for at in listed[:_NAMED_GROUPS]]
        named += ["…"] * (count > _NAMED_GROUPS)
        verb = "fails" if count == 1 else "fail"
        if not failing:
            verb = "changed level" if new_level else "cannot be judged"
        if listed:
            message = f"{count:,} of {plural(tested, 'group')} {verb} ({'; '.join(named)})"
        elif small:
            message = f"none of {plural(tested, 'group')} fails"
        else:
            message = f"{plural(tested, 'group')}, none out of bounds" if names else "no rows"
        message += f"; left out {plural(small, 'group')} too small to judge by history" if small else ""
        value = dict(zip(names, visible, strict=True))
        value |= {names[at]: _stored(visible[at]) for at in (range(len(names)) if is_private else verdicts)}
        counts = {"tested": tested, "failed": failed, "groups": None if are_hidden(names) else shown}
        details = {"failed_groups": [names[at] for at in failing[:LISTED_GROUPS]]} if failing else {}
    if anomalies:
        by_name = {names[at]: verdict for at, verdict in verdicts.items()}
        details |= _findings(by_name, anomalies.rows if check.by else None)
        details |= {"too_little_history": True} if warns and not any(verdicts[at].change for at in empty) else {}
        wanted += [] if "band" in details else ["within its usual range"]
    if is_private:
        details["private"] = True
    expected = listing(filter(None, wanted))
    excuse: Literal["warns"] | None = "warns" if warns else None
    return Outcome(status, message, value, expected, empty=excuse, would_pass=new_level, details=details, **counts)


def _findings(verdicts: Mapping[str, _Verdict], rows: Mapping[str, int] | None) -> dict[str, Any]:
    """The keys that `anomaly` adds to a result. Later runs read them from the history."""
    if rows is None:
        return {"anomalous": verdicts[""].unusual} | ({"change": verdicts[""].change} if verdicts[""].change else {})
    changes = {name: verdict.change for name, verdict in verdicts.items() if verdict.change}
    return {
        "bands": {name: verdict.band for name, verdict in verdicts.items() if verdict.band},
        "anomalous": [name for name, verdict in verdicts.items() if verdict.unusual],
        "group_rows": rows,
        **({"changes": changes} if changes else {}),
    }


def status_by_bounds(bounds: Bounds | None, value: Any, stored_as: DataType | None = None) -> Status:
    if value is None:
        return "empty"
    return "pass" if value == value and (not bounds or bounds.are_met_by(value, stored_as)) else "fail"


def _verdict(check: Check, history: "Anomalies | None", label: str, value: Any, stored_as: DataType | None) -> _Verdict:
    if value is None:
        return _EMPTY
    holds = status_by_bounds(check.bounds, value, stored_as) == "pass"
    if not history or value != value:
        return _PASS if holds else _FAIL
    found, change = history.judge(label if check.by else None, value)
    if not found:
        return _Verdict("pass" if holds else "fail", small=True)
    if found.needed:
        return _Verdict("empty", needed=found.needed) if holds else _FAIL
    band = {"low": found.low, "high": found.high, "expected": found.expected}
    status: Status = "fail" if found.anomalous or not holds else "empty" if change else "pass"
    return _Verdict(status, band, unusual=found.anomalous, change=change)


def _describe(metric: Measure, check: Check, data: Data, value: Any, verdict: _Verdict) -> str:
    if verdict.change and verdict.changed("absent"):
        return f"0 rows since {verdict.change['since']}, though it is usually there"
    if value is None:
        return "there is no value"
    if value != value:
        return "the value is undefined, since the data holds an infinity or NaN"
    if verdict.unusual and verdict.band:
        return _describe_anomaly(metric, float(value), verdict.band)
    text = "the value (private)" if value == PRIVATE else metric.value_prefix + metric.format_value(value)
    if verdict.needed and data.run.past:
        more = plural(verdict.needed, "more run")
        return f"{text}; too little history in {data.run.past.location} to find anomalies: {more} needed"
    if verdict.status == "empty" and verdict.band and verdict.change:
        usual = _range(metric, verdict.band, _digits(metric, verdict.band, float(value)))
        before = f"Before {verdict.change['since']}, the usual was {usual}"
        return f"{text} is now taken as the new level, since it has lasted. {before}"
    failed = verdict.status == "fail"
    is_rounded = type(value) is float and text == readable(value)
    if check.bounds and is_rounded and check.bounds.are_met_by(float(text.replace(",", ""))) == failed:
        text = repr(value)  # the rounded value would be on the other side of a bound
    return f"{text}, but it should be {check.bounds}" if failed else text


def _describe_anomaly(metric: Measure, value: float, band: Band) -> str:
    """`12,181 is about 100 times the usual 96 to 155`."""
    digits, low, high, expected = _digits(metric, band, value), band["low"], band["high"], band["expected"]
    text, usual = metric.value_prefix + _format(metric, value, digits), _range(metric, band, digits)
    is_above, is_below = high is not None and value > high, low is not None and value < low
    if low is None or high is None or not (is_above or is_below):
        return f"{text} is unusual: it should be {usual}"
    ratio = value / expected if expected and value > 0 else 0
    if is_above and 2 <= ratio < 1e15:
        return f"{text} is about {readable(_roughly(ratio))} times the usual {usual}"
    if is_below and 0 < ratio <= 0.5:
        return f"{text} is about {percent(_roughly(ratio))} of the usual {usual}"
    return f"{text} is {'above' if is_above else 'below'} the usual {usual}"


def _roughly(ratio: float) -> float:
    """To one significant digit if that is within 10%, and otherwise to two."""
    rough = float(f"{ratio:.1g}")
    return rough if abs(rough - ratio) <= 0.1 * ratio else float(f"{ratio:.2g}")


def _digits(metric: Measure, band: Band, *values: float) -> int:
    """The fewest significant digits, from 2, that tell the ends of the band and the values apart."""
    numbers = {number for number in (band["low"], band["high"], *values) if number is not None}
    return max(range(2, 13), key=lambda digits: len({_format(metric, number, digits) for number in numbers}))


def _format(metric: Measure, value: float, digits: int) -> str:
    return metric.format_value(rounded(value, digits))


def _range(metric: Measure, band: Band, digits: int) -> str:
    low, high = (end if end is None else _format(metric, end, digits) for end in (band["low"], band["high"]))
    if low and high:
        return low if low == high else f"{low} to {high}"
    return f"at least {low}" if low else f"at most {high}" if high else "any value"


def _stored(value: Any) -> Any:
    return None if value == PRIVATE or value != value else value
