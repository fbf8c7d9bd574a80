"""`include`, column patterns and sibling tables."""

import pytest

import rowcall as rc


def statuses(ran):
    return {check["name"]: check["status"] for check in ran.json["checks"]}


def test_an_included_file_adds_its_checks_and_is_no_suite(project, cli):
    project.write(
        "checks/common.yaml", "owner: core\nprivate: amount\ninclude: ../shared/ids.yaml\nmetrics: [row_count]"
    )
    project.write("shared/ids.yaml", "- references: {column: customer_id, to: ../raw/visits}")
    project.write(
        "checks/orders.yaml", "data: shop#orders\ninclude: common.yaml\nchecks: [in_set: {column: amount, values: 1}]"
    )
    (result,) = cli("check", "--json").json["suites"]
    assert [(each["kind"], each["status"], each.get("owner")) for each in result["checks"]] == [
        ("references", "pass", "core"),
        ("in_set", "fail", None),
    ]
    assert result["metrics"][0]["value"] == 3
    assert 30 not in result["checks"][1]["examples"]


def test_include_as_an_item_keeps_its_place(project, cli):
    project.write("a.yaml", "checks: [not_null: amount]")
    project.write("checks/orders.yaml", "data: shop#orders\nchecks: [unique: id, include: ../a.yaml, not_null: id]")
    assert list(statuses(cli("check", "checks/orders.yaml", "--json"))) == [
        "unique(id)",
        "not_null(amount)",
        "not_null(id)",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("include: checks/orders.yaml", "includes itself"),
        ("checks:\n  - not_nul: id", "checks/orders.yaml:2: include: checks/../a.yaml:2: unknown check"),
        ("", "this is empty"),
        ("include: gone.yaml", "gone.yaml"),
    ],
)
def test_a_wrong_included_file(project, cli, text, message):
    project.write("a.yaml", text)
    project.write("checks/orders.yaml", "data: shop#orders\ninclude: ../a.yaml")
    ran = cli("check", "checks/orders.yaml")
    assert ran.status == 2
    assert message in ran.err


def test_includes_cannot_multiply_without_limit(project, cli):
    for level in range(9):
        project.write(f"{level}.yaml", f"include: [{', '.join([f'{level + 1}.yaml'] * 20)}]")
    project.write("9.yaml", "- row_count: {above: 0}")
    assert "at most 100,000 checks" in cli("check", "0.yaml", "--data", "shop#orders").err


def test_a_pattern_is_a_check_for_each_column(project, cli):
    project.write("t.csv", "A_ID,b_id,n,why?\n1,,1,x\n2,2,1,y\n")
    checks = "not_null: '*_id', unique: '?', not_null: 'why?', not_null: {column: 'a*', name: key}, not_null: '*_key'"
    project.write("t.yaml", f"data: t.csv\nchecks: [{checks}, any_of: [not_null: '*_id']]\nmetrics: [max: '*id']")
    ran = cli("check", "t.yaml", "--json", "--failed-rows", "bad.csv", "--history", "past")
    assert list(statuses(ran).items())[:6] == [
        ("not_null(A_ID)", "pass"),
        ("not_null(b_id)", "fail"),
        ("unique(n)", "fail"),
        ("not_null(why?)", "pass"),
        ("key (A_ID)", "pass"),
        ("not_null(*_key)", "error"),
    ]
    assert ran.json["checks"][6]["status"] == "fail"
    assert [each["name"] for each in ran.json["metrics"]] == ["max(A_ID)", "max(b_id)"]
    assert "not_null(b_id)" in (cli.folder / "bad.csv").read_text()
    assert rc.history("t", history="past").runs[0]["checks"][1]["id"] == rc.not_null("b_id").identity


@pytest.mark.parametrize(
    ("data", "more"),
    [
        ("shop#orders", ""),
        ("sqlite:///../shop.db#orders", ""),
        ("lake/visits/{date}", ""),
        ("../raw/visits/*/part.csv", ""),
        ("../raw/orders.csv", ""),
        ("../elsewhere/orders.csv", "refs: {customers: 'shop#customers'}"),
    ],
)
def test_references_finds_a_ref_or_a_sibling(project, cli, data, more):
    for file in ("raw/orders.csv", "elsewhere/orders.csv"):
        project.write(file, "id,customer_id\n1,2\n")
    project.write("raw/customers.csv", "id\n1\n2\n")
    project.write(
        "checks/s.yaml",
        f"data: {data}\n{more}\nchecks: [references: {{column: customer_id, to: customers, to_column: id}}]",
    )
    assert cli("check", "checks/s.yaml", "--date", "2026-03-01").status == 0
    project.write("raw/customers.csv", "id\n1\n")
    project.sql("delete from customers where id = 2")
    assert cli("check", "checks/s.yaml", "--date", "2026-03-01").status == 1


def test_a_table_is_not_its_own_sibling(project, cli):
    assert rc.check("shop#orders", rc.references("id", to="orders")).status == "error"
    assert rc.check("shop#orders", rc.references("customer_id", to="orders", to_columns="id")).status == "pass"
