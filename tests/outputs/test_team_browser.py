"""The team's pages, used in headless Chromium."""

import html
import json
import re
from pathlib import Path

import pyarrow as pa
import pytest

import rowcall as rc
from tests.outputs.test_browser import CHROMIUM, brightness, browse

TEXT = "</script><img src=x onerror=alert(1)> \"'&amp; {{x}} #1?"
USE = """<script>onload = async () => {
  const frame = document.querySelector("iframe"), found = {screens: []};
  const page = () => frame.contentDocument, all = selector => [...page().querySelectorAll(selector)];
  const names = () => all("section:last-of-type tbody tr")
    .filter(row => row.offsetHeight).map(row => row.cells[0].innerText);
  const choose = (name, value) => {
    const field = page().forms[0].elements[name];
    field.value = value;
    field.dispatchEvent(new Event("input", {bubbles: true}));
    return names();
  };
  const sort = title => {
    all("section:last-of-type th button").find(each => each.textContent === title).click();
    return names();
  };
  const go = act => new Promise(done => { frame.onload = done; act(); });
  const look = () => found.screens.push({
    spare: frame.contentWindow.innerWidth - page().documentElement.scrollWidth, text: page().body.innerText,
    title: page().title, images: all("img").length, scripts: all("script").length, charts: all("figure svg").length,
    fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
    paper: frame.contentWindow.getComputedStyle(page().body).backgroundColor});
  look();
  Object.assign(found, {first: names(), rows: sort("Rows"), back: sort("Rows"), table: sort("Table")});
  found.owner = choose("owner", "growth");
  found.failing = all("section:first-of-type tbody tr").filter(row => row.offsetHeight).length;
  found.both = choose("status", "Passed");
  const address = frame.contentWindow.location.href;
  choose("owner", ""), choose("status", "");
  found.label = choose("label", "pii");
  choose("label", "");
  found.search = choose("search", "T1");
  choose("search", "");
  await go(() => all("a").find(link => link.textContent.includes("script")).click());
  look();
  await go(() => all("nav a")[0].click());
  found.returned = names();
  await go(() => frame.src = "about:blank");
  await go(() => frame.src = address);
  found.bookmark = names();
  document.body.textContent = JSON.stringify(found);
}</script>"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.mark.parametrize(("width", "dark"), [(340, True), (1200, False)])
def test_filtering_sorting_and_links(cli, width, dark):
    suites = [("t10", "growth", 900, 1), ("t9", "growth", 20_000, None), (TEXT, TEXT, 1_000, None)]
    for name, owner, rows, value in suites:
        about = {"owner": owner, "description": TEXT + "long" * 60, "labels": ("pii",) if name == "t9" else (TEXT,)}
        suite = rc.Suite(name=name, checks=(rc.not_null("n", name=TEXT),), history="past", **about)
        for day in ("2026-03-09", "2026-03-10"):
            rc.check(pa.table({"n": [1] * (rows - 1) + [value]}), suite, date=day)
    rc.report(history="past", now="2026-03-10T12:00")
    flags = ["--allow-file-access-from-files", "--virtual-time-budget=20000", "--dump-dom"]
    flags.append(f"--blink-settings=preferredColorScheme={0 if dark else 1}")
    frame = (
        f'<!doctype html><meta charset="utf-8"><iframe width="{width}" height="9000" src="site/index.html"></iframe>'
    )
    page = browse(Path.cwd(), frame + USE, *flags)
    found = json.loads(html.unescape(re.search(r"(?s)<body>(.*)</body>", page)[1]))
    index, table = found.pop("screens")
    assert found == {
        "first": [TEXT, "t9", "t10"],
        "rows": ["t10", TEXT, "t9"],
        "back": ["t9", TEXT, "t10"],
        "table": [TEXT, "t9", "t10"],
        "owner": ["t9", "t10"],
        "failing": 1,
        "both": ["t10"],
        "label": ["t9"],
        "search": ["t10"],
        "returned": [TEXT, "t9", "t10"],
        "bookmark": ["t10"],
    }
    for screen in (index, table):
        assert (screen["spare"], screen["fetched"], screen["images"], screen["scripts"]) == (0, 0, 0, 1)
        assert screen["text"].count(TEXT) >= 3 and (brightness(screen["paper"]) < 50) == dark
    assert (table["title"], table["charts"]) == (TEXT, 2)
