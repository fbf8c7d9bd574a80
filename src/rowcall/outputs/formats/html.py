"""One page that needs no other file and runs no script."""

import json
import os
from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import assert_never

from markupsafe import Markup

from rowcall.outputs.cell_text import as_text
from rowcall.outputs.formats import charts
from rowcall.outputs.formats.tags import tag
from rowcall.outputs.page import (
    Badge,
    Bars,
    Block,
    Card,
    Cell,
    Code,
    Days,
    Facts,
    Link,
    Page,
    Remark,
    RowKeys,
    Section,
    Table,
    Tiles,
    Trend,
)

_PAGE = Markup("""<!doctype html>
<html lang="en"{attributes}>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'{policy}">
<title>{title}</title>
{styles}
</head>
<body>
<main class="{classes}">
{body}
<footer>Made by rowcall</footer>
</main>
{script}</body>
</html>
""")


def render(page: Page) -> str:
    title = f"{page.badge.text}: {page.title}" if page.badge else page.title
    return whole_page(title, _style("page.css") + _style("report.css"), [header(page), *map(section, page.sections)])


def whole_page(title: str, styles: Markup, body: Sequence[Markup], **more: str) -> str:
    """`more` fills in the other places of the template, which a report leaves as they are."""
    places = {"attributes": "", "policy": "", "classes": "rowcall", "script": ""} | more
    return str(_PAGE.format(title=as_text(title), styles=styles, body=Markup("\n").join(body), **places))


def fragment(*parts: Markup) -> str:
    """Parts of a report, to go inside another page."""
    return str(tag("div", _style("report.css"), *parts, class_="rowcall"))


def header(page: Page) -> Markup:
    return tag(
        "header",
        tag("div", tag("h1", page.title), _cell(page.badge), class_="rc-title"),
        tag("p", page.headline, class_="rc-headline"),
        _block(Facts(page.facts)),
        class_=page.badge and f"rc-{page.badge.status}",
    )


def section(section: Section) -> Markup:
    title, blocks = tag("h2", section.title), map(_block, section.blocks)
    return tag("details", tag("summary", title), *blocks) if section.folded else tag("section", title, *blocks)


def _block(block: Block) -> Markup:
    match block:
        case str() | Remark():
            return tag("p", _cell(block))
        case Facts(facts):
            return tag("dl", *(tag("div", tag("dt", name), tag("dd", _cell(value))) for name, value in facts.items()))
        case Table():
            return _table(block)
        case Card(title, badge, blocks):
            top = tag("div", tag("h3", title), _cell(badge), class_="rc-title")
            return tag("article", top, *map(_block, blocks), class_=badge and f"rc-{badge.status}")
        case Tiles(cards, wide):
            return tag("div", *map(_block, cards), class_="rc-tiles rc-wide" if wide else "rc-tiles")
        case Trend():
            return charts.trend(block, labelled=True)
        case Bars():
            return charts.bars(block)
    assert_never(block)


def _table(table: Table) -> Markup:
    aligned = dict.fromkeys(table.right, "rc-right")

    def cell(name: str, value: Cell, keys: RowKeys | None) -> Markup:
        order = json.dumps(keys.order[name]) if keys and name in keys.order else None
        label = None if table.grid else name
        return tag("td", _cell(value), class_=aligned.get(name), data_label=label, data_order=order)

    def row(values: Sequence[Cell], keys: RowKeys | None) -> Markup:
        cells = (cell(name, value, keys) for name, value in zip(table.columns, values, strict=False))
        return tag("tr", *cells, data_facets=keys and json.dumps(keys.facets)) + "\n"

    head = tag("tr", *(tag("th", name, scope="col", class_=aligned.get(name)) for name in table.columns))
    whole = tag("table", tag("thead", head), tag("tbody", *map(row, table.rows, table.keys or repeat(None))))
    return tag("div", whole, class_="rc-grid" if table.grid else "rc-table rc-sortable" if table.keys else "rc-table")


def _cell(cell: Cell) -> str:
    match cell:
        case Badge(status):
            return tag("strong", tag("span", cell.mark, aria_hidden="true"), " ", cell.text, class_=f"rc-{status}")
        case Code(text):
            return tag("code", text)
        case Remark(text):
            return tag("small", text)
        case Link(text, page):
            return tag("a", text, href=page)
        case Days():
            return charts.days(cell)
        case Trend():
            return charts.trend(cell, labelled=False)
        case list():
            return Markup().join(tag("div", _cell(item)) for item in cell if item not in (None, ""))
    return as_text(cell)


def _style(name: str) -> Markup:
    return tag("style", asset(name))


@cache
def asset(name: str) -> Markup:
    """The text of a style sheet or a script in this folder."""
    with open(os.path.join(os.path.dirname(__file__), name), encoding="utf-8") as stream:
        return Markup(stream.read())
