"""The HTML report, as headless Chromium lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from rowcall.outputs.reports import render
from tests.outputs.documents import AWKWARD, full

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", *(["--no-sandbox"] if os.geteuid() == 0 else []),
]  # fmt: skip
# Each frame is a screen of its own width.
MEASURE = """<script>onload = () => document.body.textContent = JSON.stringify(Array.from(frames).map(frame => {
  const page = frame.document, look = frame.getComputedStyle(page.body), verdict = page.querySelector("header strong");
  return {spare: frame.innerWidth - page.documentElement.scrollWidth, ink: look.color, paper: look.backgroundColor,
          verdict: verdict.innerText, bottom: verdict.getBoundingClientRect().bottom, text: page.body.innerText,
          chart: page.querySelector("figure svg").getBoundingClientRect().width,
          fetched: frame.performance.getEntriesByType("resource").length};
}))</script>"""

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


def browse(folder, page, *flags):
    (folder / "page.html").write_text(page)
    command = [CHROMIUM, *QUIET, f"--user-data-dir={folder}/profile", *flags, (folder / "page.html").as_uri()]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def brightness(colour):
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3


@pytest.mark.parametrize("dark", [False, True])
def test_it_fits_a_phone_and_a_desktop_in_either_theme(tmp_path, dark):
    report = html.escape(render(full(AWKWARD + "long" * 60), "html"))
    frames = "".join(f'<iframe width="{width}" height="9000" srcdoc="{report}"></iframe>' for width in (340, 1200))
    theme = f"--blink-settings=preferredColorScheme={0 if dark else 1}"
    page = browse(tmp_path, f'<!doctype html><meta charset="utf-8">{frames}{MEASURE}', theme, "--dump-dom")
    phone, desktop = json.loads(html.unescape(re.search(r"(?s)<body>(.*)</body>", page)[1]))
    for screen in (phone, desktop):
        assert (screen["spare"], screen["fetched"], screen["verdict"]) == (0, 0, "✗ Failed")
        assert AWKWARD in screen["text"]
        assert screen["bottom"] < 600
        assert screen["chart"] > 150
        contrast = brightness(screen["ink"]) - brightness(screen["paper"])
        assert (contrast if dark else -contrast) > 180
