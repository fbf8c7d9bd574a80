"""Charts, as inline SVG. Shapes stretch to the page's width, and labels are HTML, so they stay readable on a phone."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from markupsafe import Markup

from rowcall.base.wording import listing, plural, rounded
from rowcall.outputs.cell_text import as_text, is_number
from rowcall.outputs.formats.tags import tag
from rowcall.outputs.page import STATUS_WORDS, Bars, Days, Point, Trend

_SIZE = 1000.0  # the width and height of the drawing, before it is stretched
_THINNEST_BAND = 30  # the line hides a thinner one


def trend(chart: Trend, labelled: bool) -> Markup:
    points = chart.points
    known = [point for point in points if is_number(point.value)]
    if not known:
        return Markup()
    ends = [
        end for point in points for end in (point.value, point.low, point.high) if end is not None and is_number(end)
    ]
    low, high = min(ends), max(ends)
    step = _SIZE / len(points)

    def y(value: float) -> float:
        return _SIZE * (high - value) / (high - low) if high > low else _SIZE / 2

    positions = [((i + 0.5) * step, point) for i, point in enumerate(points)]
    runs = [list(run) for drawn, run in groupby(positions, lambda position: is_number(position[1].value)) if drawn]
    line = "".join("M" + "L".join(f"{x:.0f} {y(point.value):.0f}" for x, point in run) + "h0" for run in runs)
    dots = [
        tag("path", tag("title", _point_text(point)), d=f"M{x:.0f} {y(point.value):.0f}h0", class_=style)
        for x, point in positions
        if is_number(point.value) and (style := "rc-mark" if point.marked else "rc-dot" * (point is known[-1]))
    ]
    boxes = list(_band(points, y))
    band = "".join(
        f"M{i * step:.1f} {top:.0f}H{(i + 1) * step:.1f}V{bottom:.0f}H{i * step:.1f}z" for i, top, bottom in boxes
    )
    shapes = [tag("path", d=band, class_="rc-band"), tag("path", d=line, class_="rc-line")]
    unusual = listing(point.label for point in points if point.marked)
    about = f"From {_point_text(known[0])} to {_point_text(known[-1])}" + (f". Unusual: {unusual}" if unusual else "")
    drawing = _svg([*shapes, *dots], about)
    shows_band = any(bottom - top >= _THINNEST_BAND for _, top, bottom in boxes)
    key = ["Shaded: the expected range."] * shows_band + ["Square: unusual."] * bool(unusual)
    return _figure(drawing, (high, low), [point.label for point in points], " ".join(key)) if labelled else drawing


def bars(chart: Bars) -> Markup:
    if not chart.bars:
        return Markup()
    most = max(count for _, count in chart.bars)
    # However small a count is, its bar can be seen.
    shares = [(label, count, max(count / most, 0.02) if count else 0.0) for label, count in chart.bars]
    if chart.across:
        return tag("div", *(_across(*each) for each in shares), class_="rc-across")
    step = _SIZE / len(shares)
    shapes = [
        tag(
            "rect",
            tag("title", f"{label}: {as_text(count)}"),
            x=(i + 0.06) * step,
            y=_SIZE * (1 - share),
            width=step * 0.88,
            height=_SIZE * share,
        )
        for i, (label, count, share) in enumerate(shares)
        if count
    ]
    labels = [label for label, _ in chart.bars]
    drawing = _svg(shapes, f"{plural(len(labels), 'bar')}, from {labels[0]} to {labels[-1]}")
    return _figure(drawing, (most, 0), labels)


def days(chart: Days) -> Markup:
    words = [STATUS_WORDS[status].lower() if status else "no run" for _, status in chart.days]
    marks = (
        tag("i", class_=status and f"rc-{status}", title=f"{date}: {word}")
        for (date, status), word in zip(chart.days, words, strict=True)
    )
    about = listing(f"{word} on {plural(count, 'day')}" for word, count in Counter(words).items())
    return tag("span", *marks, class_="rc-days", role="img", aria_label=about)


def _band(points: Sequence[Point], y: Callable[[float], float]) -> Iterator[tuple[int, float, float]]:
    """The index of each point that has a band, with the band's top and bottom. An open end reaches the edge."""
    for i, point in enumerate(points):
        top, bottom = (y(end) if end is not None and is_number(end) else None for end in (point.high, point.low))
        if top is not None or bottom is not None:
            yield i, top or 0, _SIZE if bottom is None else bottom


def _across(label: str, count: float, share: float) -> Markup:
    bar = tag("span", tag("i", style=f"width:{share:.0%}"))
    return tag("div", tag("span", label, title=label), " ", bar, " ", tag("span", as_text(count)))


def _point_text(point: Point) -> str:
    return f"{as_text(point.value)} on {point.label}"


def _svg(shapes: Sequence[Markup], about: str) -> Markup:
    box = f"0 0 {_SIZE:.0f} {_SIZE:.0f}"
    return tag("svg", *shapes, viewBox=box, preserveAspectRatio="none", role="img", aria_label=about)


def _figure(drawing: Markup, ends: tuple[float, float], labels: Sequence[str], key: str = "") -> Markup:
    ticks = dict.fromkeys(rounded(end, 4) for end in ends)
    up = tag("div", *(tag("small", as_text(end)) for end in ticks), class_="rc-up")
    along = tag("div", *(tag("small", end) for end in dict.fromkeys([labels[0], labels[-1]])), class_="rc-along")
    return tag("figure", up, drawing, along, key and tag("figcaption", tag("small", key)))
