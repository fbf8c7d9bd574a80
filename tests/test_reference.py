"""The generated pages of the reference leave nothing out, and the example of each kind passes."""

import re
import shutil
from pathlib import Path
from unittest.mock import patch

import duckdb
import pytest

import rowcall as rc
from rowcall.kinds.core.check import KINDS
from tests.conftest import ROOT
from tests.test_docs import BLOCK
from tools.kinds_page import kinds_page
from tools.python_page import python_page

PAGE = (ROOT / "docs" / "reference" / "kinds.md").read_text()


@pytest.mark.parametrize("kind", [name for name in rc.__all__ if name in KINDS])
def test_the_example_of_a_kind_passes_and_means_the_same_in_both_spellings(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (table,) = (text for _, title, text in BLOCK.findall(PAGE) if title == "orders.csv")
    Path("orders.csv").write_text(table)
    Path("orders-before.csv").write_text(table)
    shutil.copy(ROOT / "examples" / "customers.csv", ".")
    entry = re.search(rf"^### {kind}\n(.*?)^#", PAGE, re.M | re.S)[1]
    examples = {language: text for language, _, text in BLOCK.findall(entry)}
    data = "orders.csv"
    if kind == "dbt_test":  # it runs only in a database
        with duckdb.connect("shop.duckdb") as connection:
            connection.execute("create table orders as from 'orders.csv'")
        data = "duckdb:///shop.duckdb#orders"
    Path("suite.yaml").write_text(f"data: {data}\nchecks:\n{examples['yaml']}")

    from_yaml = rc.check("suite.yaml", now="2026-03-02")
    from_python = rc.check(data, eval(examples["python"]), now="2026-03-02")

    assert from_yaml.status == ("warn" if kind == "monitor" else "pass"), from_yaml  # the table has too little past
    assert from_yaml.checks[0].kind == kind
    assert from_python.to_dict()["checks"] == from_yaml.to_dict()["checks"]


def test_a_new_kind_needs_an_example():
    with patch.dict(KINDS):
        type("Novel", (rc.Metric,), {"__module__": "rowcall.kinds.novel"})
        with pytest.raises(SystemExit, match="no example of novel"):
            kinds_page()


def test_a_new_public_name_needs_a_place():
    with patch.dict(rc._EXPORTS, {"novel": ("Novel",)}), pytest.raises(SystemExit, match="no place for Novel"):
        python_page()
