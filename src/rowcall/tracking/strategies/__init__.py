"""Ways to tell whether a metric's value is unusual, as pure functions of its past."""

from rowcall.tracking.strategies.auto import Auto
from rowcall.tracking.strategies.holt_winters import HoltWinters
from rowcall.tracking.strategies.limits import AbsoluteChange, RelativeChange, SimpleThreshold
from rowcall.tracking.strategies.normal import BatchNormal, OnlineNormal
from rowcall.tracking.strategies.strategy import Detector, Judgement, Strategy

__all__ = ["STRATEGIES", "Detector", "Judgement", "Strategy"]

STRATEGIES: dict[str, type[Strategy]] = {
    "auto": Auto,
    "simple_threshold": SimpleThreshold,
    "absolute_change": AbsoluteChange,
    "relative_change": RelativeChange,
    "batch_normal": BatchNormal,
    "online_normal": OnlineNormal,
    "holt_winters": HoltWinters,
}
