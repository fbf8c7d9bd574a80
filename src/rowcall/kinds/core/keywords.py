"""The options of a check as Python spells them: their types, meanings and defaults."""

from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta
from typing import Annotated, Any, Literal, SupportsFloat, TypedDict

Names = str | Iterable[str]
Scalar = SupportsFloat | str | date | time | timedelta  # SupportsFloat is any number: a Decimal, or one of NumPy's


class BoundOptions(TypedDict, total=False):
    at_least: Annotated[Scalar | None, "The value must be this or more."]
    above: Annotated[Scalar | None, "The value must be more than this."]
    at_most: Annotated[Scalar | None, "The value must be this or less."]
    below: Annotated[Scalar | None, "The value must be less than this."]
    equals: Annotated[Scalar | None, "The value must be this."]
    not_equals: Annotated[Scalar | None, "The value must not be this."]


class _AnyCheckOptions(TypedDict, total=False):
    where: Annotated[str | None, "A Spark SQL condition. The check sees only the rows where it is true."]
    by: Annotated[Names, "Columns to group by. Every group must pass.", ()]
    name: Annotated[str | None, "Its name in the result. By default, one such as `mean(amount)`."]
    severity: Annotated[Literal["error", "warn"], "`error`, or `warn` if a failure should not fail the run.", "error"]
    allow_empty: Annotated[bool | None, "Whether it may have nothing to judge. By default, as the suite says."]
    owner: Annotated[str | None, "The person or team who answers for it. By default, the suite's."]
    description: Annotated[str | None, "Why it matters, or what to do when it fails."]
    labels: Annotated[Names, "Words such as `pii`, by which checks are selected and alerts are routed.", ()]


class RuleOptions(_AnyCheckOptions, total=False):
    mostly: Annotated[SupportsFloat | str | None, "The share of tested rows that must pass, such as 0.99 or `99%`."]
    share: Annotated[
        Mapping[str, Scalar] | None, "Bounds on that share, such as `{'above': 0.9}`, in place of `mostly`."
    ]
    nulls: Annotated[
        Literal["skip", "fail", "pass"], "Whether to `skip` (the default), `fail` or `pass` null rows.", "skip"
    ]


class MetricOptions(BoundOptions, _AnyCheckOptions, total=False):
    anomaly: Annotated[str | Mapping[str, Any] | None, "Judge by earlier runs: `auto`, or a strategy and its options."]
