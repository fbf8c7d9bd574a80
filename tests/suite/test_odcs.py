import copy
import json
import random
import sqlite3
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

import rowcall as rc
from rowcall.base.errors import SuiteError
from rowcall.sources.source import Source
from rowcall.suite.load import parse_suite
from rowcall.suite.odcs.patterns import java_pattern

HEAD = "apiVersion: v3.1.0\nkind: DataContract\nid: x\nversion: 1.0.0\nstatus: active\n"
ORDERS = """id,line,code,price,day,boss,void,customer
1,1,007,0.07,01/02/2026,,,1
1,2,n/a,1.50,02/02/2026,1,,2
2,1,,2.005,03/02/2026,9,,3
3,1,007,,04/02/2026,2,,
"""
CONTRACT = (
    HEAD
    + r"""schema:
  - name: orders
    properties:
      - {name: line, logicalType: integer, primaryKey: true, primaryKeyPosition: 2, logicalTypeOptions: {format: u8}}
      - {name: order, physicalName: id, primaryKey: true, primaryKeyPosition: 1, unique: true, required: true}
      - name: code
        logicalType: string
        required: true
        logicalTypeOptions: {minLength: 3, maxLength: 2, pattern: '0\d$'}
        quality:
          - {name: nulls, metric: nullValues, mustBe: 1}
          - {name: percent, metric: nullValues, unit: percent, mustBeBetween: [1, 25], severity: warning}
          - {name: missing, metric: missingValues, arguments: {missingValues: [null, n/a]}, mustBeLessThan: 2}
          - {name: invalid, rule: invalidValues, arguments: {validValues: [007, 7]}, mustNotBeBetween: [2, 5]}
          - {name: both, metric: invalidValues, arguments: {validValues: [007], pattern: /}, mustBe: 3}
          - {name: twice, metric: duplicateValues, mustBe: 0}
          - {name: share, metric: duplicateValues, unit: percent, mustBeGreaterThan: 1, mustBeLessOrEqualTo: 50}
      - name: price
        logicalType: number
        logicalTypeOptions: {exclusiveMinimum: 0.07, maximum: 2.005, multipleOf: 0.01}
        quality:
          - {name: listed, metric: invalidValues, arguments: {validValues: [1.5, 0.07]}, mustBe: 0}
          - {name: top, type: sql, query: 'select max(${property}) from {object}', mustBeLessThan: 3}
          - {name: quoted, type: sql, query: 'select count(*) = 0 from "orders" where "price" < 1', mustBe: true}
      - {name: day, logicalType: date, logicalTypeOptions: {format: dd/MM/yyyy, minimum: 2026-02-01}}
      - {name: boss, relationships: [{to: orders.order}]}
      - {name: void, logicalType: string, unique: true, logicalTypeOptions: {format: email}}
      - {name: customer, relationships: [{to: customers.id}]}
    quality:
      - {metric: rowCount, mustBeGreaterOrEqualTo: 4}
      - {name: pairs, metric: duplicateValues, arguments: {properties: [order, line]}, mustBe: 0}
    relationships:
      - {from: [orders.order, orders.line], to: [customers.id, customers.rank]}
"""
)
VERDICTS = {
    "orders: properties": ("pass", 0),
    "orders: primaryKey": ("pass", 1),
    "line: format u8": ("pass", 1),
    "id: required": ("pass", 1),
    "id: unique": ("fail", 0.5),
    "code: required": ("fail", 0.75),
    "code: minLength 3": ("pass", 1),
    "code: maxLength 2": ("fail", 0.25),
    r"code: pattern 0\d$": ("fail", 0.75),
    "nulls": ("pass", 1),
    "percent": ("fail", 25),
    "missing": ("fail", 2),
    "invalid": ("pass", None),
    "both": ("pass", 3),
    "twice": ("fail", 2),
    "share": ("pass", 50),
    "price: exclusiveMinimum 0.07": ("fail", 0.75),
    "price: maximum 2.005": ("pass", 1),
    "price: multipleOf 0.01": ("fail", 0.75),
    "listed": ("fail", 1),
    "top": ("pass", 2.005),
    "quoted": ("fail", False),
    "day: minimum 2026-02-01": ("pass", 1),
    "boss: references orders.order": ("fail", 0.75),
    "void: unique": ("pass", 1),
    "void: format email": ("pass", 1),
    "customer: references customers.id": ("fail", 0.75),
    "orders: rowCount mustBeGreaterOrEqualTo 4": ("pass", 4),
    "pairs": ("pass", 0),
    "orders.order, orders.line: references customers.id, customers.rank": ("fail", 0.5),
    "well_formed": ("pass", 1),
}
TWO = (
    HEAD
    + """schema:
  - name: orders
    properties:
      - {name: customer, relationships: [{to: schema/c/properties/k}]}
  - name: customers
    id: c
    properties:
      - {name: id, id: k, logicalType: integer, unique: true}
      - {name: rank, unique: true}
"""
)


def write(folder, contract):
    (folder / "orders.csv").write_text(ORDERS)
    (folder / "customers.csv").write_text("id,rank\n1,1\n2,1\n")
    (folder / "c.odcs.yaml").write_text(contract)
    return folder / "c.odcs.yaml"


def statuses(ran):
    return {each["name"]: each["status"] for each in ran.json["checks"] if each["kind"] != "well_formed"}


def test_each_rule_has_its_meaning(tmp_path, engine):
    refs = {"customers": tmp_path / "customers.csv"}
    checks = rc.check(tmp_path / "orders.csv", write(tmp_path, CONTRACT), refs=refs, engine=engine).to_dict()["checks"]
    assert not [each["message"] for each in checks if each["status"] == "error"]
    assert [(each["name"], (each["status"], each["value"])) for each in checks] == list(VERDICTS.items())
    assert [each["name"] for each in checks if each["severity"] == "warn"] == ["percent"]
    assert checks[1]["columns"] == ["id", "line"]


@pytest.mark.parametrize("seed", range(3))
def test_a_conversion_gives_the_same_verdicts(cli, seed):
    write(cli.folder, CONTRACT)
    header, *rows = (line.split(",") for line in ORDERS.splitlines())
    pick = random.Random(seed).choice
    mixed = [[pick([*cells, ""]) for cells in zip(*rows, strict=True)] for _ in range(seed * 3)]
    (cli.folder / "mixed.csv").write_text("".join(",".join(row) + "\n" for row in [header, *mixed]))
    (cli.folder / "out").mkdir()
    ref = "--ref", "customers=customers.csv"
    assert cli("convert", "c.odcs.yaml", "-o", "out/s.yaml", *ref).status == 0
    before, after = (
        cli("check", *each, "--data", "mixed.csv", "--json") for each in (["c.odcs.yaml", *ref], ["out/s.yaml"])
    )
    assert (before.status, before.json["checks"]) == (after.status, after.json["checks"])
    assert before.status == 1


def test_nested_properties(cli):
    contract = """schema:
  - name: t
    properties:
      - name: home
        logicalType: object
        logicalTypeOptions: {required: [zip], minProperties: 2}
        properties: [{name: city, logicalType: string, required: true}, {name: zip, logicalType: string}]
      - name: tags
        logicalType: array
        logicalTypeOptions: {maxItems: 2, uniqueItems: true}
        items: {logicalType: integer, logicalTypeOptions: {multipleOf: 2, maximum: 4}}
      - name: pets
        items:
          properties:
            - {name: born, logicalType: date, required: true, logicalTypeOptions: {format: dd/MM/yyyy}}
"""
    good = {"home": {"city": "A", "zip": "1"}, "tags": [2, 4], "pets": [{"born": "01/02/2020"}]}
    bad = {"home": {"other": "x"}, "tags": [5, 5, 5], "pets": [{"born": None}, {"born": "2020-13"}]}
    for rows, status in (([good, {"home": None, "tags": [], "pets": None}], "pass"), ([good, bad], "fail")):
        (cli.folder / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
        ran = cli("check", write(cli.folder, HEAD + contract), "--data", "t.jsonl", "--json")
        assert [each for each in ran.json["checks"][:-1] if each["status"] != status] == []
        assert len(ran.json["checks"]) == 10


def test_what_cannot_run_is_an_error_with_its_line(cli):
    lines = {
        "{name: id, requried: true}": '"required"',
        "{name: line, required: maybe}": "true or false",
        "{name: code, logicalType: strin}": '"string"',
        "{name: price, logicalTypeOptions: {minimun: 0}}": '"minimum"',
        "{name: day, logicalTypeOptions: {format: isbn}}": "isbn",
        "{name: boss, quality: [{type: custom, engine: soda, implementation: x}]}": "soda",
        "{name: boss, quality: [{metric: nullValues}]}": "operator",
        "{name: boss, quality: [{metric: nullValues, mustBe: 0, mustBeLess: 1}]}": "mustBeLessThan",
        """{name: boss, quality: [{query: 'select count(*) from {object} where "x" > 0', mustBe: 0}]}""": "quotes",
        "{name: customer, relationships: [{to: customers.id}]}": "--ref customers=",
    }
    contract = HEAD + "schema:\n- name: orders\n  properties:\n" + "".join(f"  - {line}\n" for line in lines)
    ran = cli("check", write(cli.folder, contract), "--data", "orders.csv", "--json")
    first, *broken, _ = ran.json["checks"]
    for line, (words, found) in enumerate(zip(lines.values(), broken, strict=True), 9):
        assert found["status"] == "error" and found["message"].startswith(f"line {line}: ")
        assert words in found["message"]
    assert (ran.status, first["status"]) == (2, "pass")
    assert cli("convert", "c.odcs.yaml").err.count("c.odcs.yaml:") == len(lines)


def test_prose_warns(cli):
    rules = "[{type: text, description: Be kind}, {metric: rowCount, mustBe: 4}]"
    write(cli.folder, HEAD + f"schema: [{{name: t, quality: {rules}}}]")
    ran = cli("check", "c.odcs.yaml", "--data", "orders.csv", "--json")
    assert (ran.status, ran.json["status"]) == (0, "warn") and "Be kind" in ran.json["checks"][0]["message"]
    assert "# Left out, line 6" in cli("convert", "c.odcs.yaml").out


def test_a_latency_is_not_passed_over_in_silence(cli):
    levels = "slaProperties: [{property: retention, value: 3, unit: y}, {property: latency, value: 4, unit: d}]\n"
    write(cli.folder, HEAD + levels + "schema: [{name: t, quality: [{metric: rowCount, mustBe: 4}]}]")
    ran = cli("check", "c.odcs.yaml", "--data", "orders.csv", "--json")
    assert (ran.json["status"], [*statuses(ran).items()][1:]) == ("warn", [("sla latency", "empty")])


@pytest.mark.parametrize(
    ("level", "more", "status"),
    [
        ("value: 2, unit: d, element: t.seen", "", "pass"),
        ("value: 1, unit: days, element: t.seen", "", "fail"),
        ("value: 35, unit: Hours, element: seen", "", "fail"),
        ("value: P1DT12H, element: T.seen", "", "pass"),
        ("value: 30, unit: y, element: t.born", "", "pass"),
        ("value: 2, unit: d", "slaDefaultElement: t.born", "fail"),
        ("value: 2, unit: d, element: 't.seen, t.born'", "", "fail"),
        ("value: 2, unit: d", "", "error"),
        ("value: 2, element: t.seen", "", "error"),
        ("value: 2, unit: d, element: other.seen", "", "error"),
    ],
)
def test_a_latency_is_the_age_of_the_newest_value(cli, level, more, status):
    properties = "[{name: born, logicalType: date}, {name: seen, physicalName: at, logicalType: timestamp}]"
    levels = f"{more}\nslaProperties: [{{property: latency, {level}}}]\n"
    write(cli.folder, HEAD + levels + f"schema: [{{name: t, properties: {properties}}}]")
    (cli.folder / "t.csv").write_text("born,at\n2001-01-01,2026-03-01 00:00:00\n")
    ran = cli("check", "c.odcs.yaml", "--data", "t.csv", "--now", "2026-03-02T12:00", "--json")
    assert ran.json["status"] == status, ran.output


def test_a_latency_with_no_element_is_about_the_one_time_of_each_object(cli):
    objects = ", ".join(f"{{name: {name}, properties: [{{name: at, logicalType: date}}]}}" for name in "ab")
    write(cli.folder, HEAD + f"slaProperties: [{{property: latency, value: 1, unit: d}}]\nschema: [{objects}]")
    (cli.folder / "a.csv").write_text("at\n2026-03-02\n")
    (cli.folder / "b.csv").write_text("at\n2001-01-01\n")
    ran = cli("check", "c.odcs.yaml", "--data", "a.csv", "--ref", "b=b.csv", "--now", "2026-03-02T12:00", "--json")
    assert (statuses(ran)["a: latency 1 d"], statuses(ran)["b: latency 1 d"]) == ("pass", "fail")


def test_no_object_passes_unchecked(cli):
    write(cli.folder, TWO)
    (cli.folder / "today.csv").write_text("id,rank\n1,1\n")
    assert "--table" in cli("check", "c.odcs.yaml", "--data", "today.csv").err
    alone = cli("check", "c.odcs.yaml", "--data", "today.csv", "--table", "customers", "--json")
    assert (alone.json["status"], statuses(alone)["orders"]) == ("warn", "empty")
    assert statuses(
        cli("check", "c.odcs.yaml", "--data", "orders.csv", "--ref", "customers=customers.csv", "--json")
    ) == {
        "orders: properties": "pass",
        "customer: references schema/c/properties/k": "fail",
        "customers: properties": "pass",
        "customers.id: unique": "pass",
        "customers.rank: unique": "fail",
    }
    assert "--table" in cli("convert", "c.odcs.yaml", "--data", "customers.csv").err
    assert "rank: unique" in cli("convert", "c.odcs.yaml", "--table", "customers").out


def test_objects_are_found_on_a_local_server_or_in_a_database(cli):
    write(cli.folder, TWO + "servers: [{server: here, type: local, path: '{object}.csv', format: csv}]")
    on_disk = statuses(cli("check", "c.odcs.yaml", "--json"))
    database = sqlite3.connect(cli.folder / "shop.db")
    database.executescript(
        "create table orders(customer int); create table customers(id int, rank int);"
        "insert into orders values (3); insert into customers values (1, 1), (2, 1)"
    )
    database.close()
    assert statuses(cli("check", "c.odcs.yaml", "--data", "sqlite:///shop.db", "--json")) == on_disk
    assert list(on_disk.values()) == ["pass", "fail", "pass", "pass", "fail"]


def test_time_zones_and_the_bounds_of_version_3_0(cli):
    (cli.folder / "t.csv").write_text("at,n\n2026-01-01 10:00,1\n")
    options = (
        "{defaultTimezone: Asia/Tokyo, timezone: false, minimum: '2026-01-01 10:00', maximum: '2026-01-01T01:00Z'}"
    )
    write(
        cli.folder,
        HEAD
        + f"schema: [{{name: t, properties: [{{name: at, logicalType: timestamp, logicalTypeOptions: {options}}}]}}]",
    )
    assert list(statuses(cli("check", "c.odcs.yaml", "--data", "t.csv", "--json")).values()) == ["pass"] * 4
    properties = "[{name: at, logicalType: date}, {name: n, logicalTypeOptions: {minimum: 1, exclusiveMinimum: true}}]"
    write(cli.folder, HEAD.replace("3.1.0", "3.0.2") + f"schema: [{{name: t, properties: {properties}}}]")
    assert list(statuses(cli("check", "c.odcs.yaml", "--data", "t.csv", "--json")).values()) == ["pass", "pass", "fail"]


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        ("^a$", "a", "a\n"),
        (r"^\s[\s$]$", "\u00a0$", "a$"),
        ("^[a&&[]{2}x{$", "&[x{", "abx{"),
        (r"^\p{Lu}[^]\$", "A\n$", "a"),
    ],
)
def test_patterns_have_the_meaning_of_ecma_262(tmp_path, pattern, good, bad):
    (tmp_path / "t.jsonl").write_text("\n".join(json.dumps({"v": each}) for each in (good, good, bad)))
    assert rc.check(tmp_path / "t.jsonl", rc.matches("v", java_pattern(pattern), partial=True)).checks[0].failed == 1


def test_fuzzed_contracts_give_checks_or_a_message():
    chance = random.Random(1)
    whole = yaml.load(CONTRACT, yaml.BaseLoader)
    whole["schema"] += yaml.load(TWO, yaml.BaseLoader)["schema"][1:]

    def slots(part):
        for key in part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ():
            yield part, key
            yield from slots(part[key])

    read = 0
    for _ in range(200):
        changed = copy.deepcopy(whole)
        every = list(slots(changed))
        for part, key in chance.sample(every, 3):
            other, at = chance.choice(every)
            part[key] = copy.deepcopy(chance.choice([other[at], other[at], None, "", [], {}, "1e999", "nan"]))
        try:
            suite = parse_suite(json.dumps(changed).encode(), "c.yaml").replace(data=Source("orders.csv")).resolved()
        except SuiteError:
            continue
        read += 1
        assert all(check.line and check.identity for check in suite.checks)
    assert read > 50


@pytest.mark.parametrize("stored", ["parquet", "frame"])
def test_typed_data(tmp_path, stored):
    frame = pa.table({"day": [date(2026, 2, 1)], "price": [float("nan")], "n": ["1"], "tags": [["a", "a"]]})
    pq.write_table(frame, tmp_path / "t.parquet")
    properties = """
    - {name: day, logicalType: date, logicalTypeOptions: {format: dd/MM/yyyy, maximum: 2026-02-01}}
    - {name: price, logicalType: number, quality: [{metric: nullValues, unit: percent, mustBe: 100}]}
    - {name: n, logicalType: integer, physicalType: varchar(9)}
    - name: tags
      items: {quality: [{metric: invalidValues, arguments: {validValues: [b]}, mustBe: 2}]}
      quality: [{query: "select count(*) from t;", mustBe: 1}]"""
    contract = write(tmp_path, HEAD + "schema:\n- name: t\n  properties:" + properties)
    result = rc.check(frame if stored == "frame" else tmp_path / "t.parquet", contract)
    assert (result.status, len(result.checks)) == ("pass", 6), result.text()


def test_a_missing_column_with_a_date_format_fails(cli):
    gone = "{name: gone, logicalType: date, logicalTypeOptions: {format: yyyy-MM-dd}}"
    write(cli.folder, HEAD + f"schema: [{{name: t, properties: [{gone}]}}]")
    ran = cli("check", "c.odcs.yaml", "--data", "orders.csv", "--json")
    assert (ran.status, ran.json["checks"][0]["missing"]) == (1, ["gone"])


def option_status(path, type, options, engine="duckdb"):
    property = f"{{name: at, logicalType: {type}, logicalTypeOptions: {{{options}}}}}"
    contract = write(path.parent, f"{HEAD}schema: [{{name: t, properties: [{property}]}}]")
    return rc.check(path, contract, engine=engine).checks[1].status


@pytest.mark.parametrize(
    ("type", "options", "good", "bad"),
    [
        ("timestamp", "timezone: true", "2026-01-01T10:00:00+02:00", "2026-01-01T10:00:00"),
        ("timestamp", "timezone: false", "2026-01-01 10:00", "2026-01-01 10:00Z"),
        ("time", "timezone: false", "10:00:00", "10:00:00+02:00"),
        ("time", "format: 'HH:mm'", "09:30", "09:30:15"),
    ],
)
def test_the_options_of_times_are_checked_in_text(tmp_path, engine, type, options, good, bad):
    for value, status in ((good, "pass"), (bad, "fail")):
        (path := tmp_path / f"{status}.csv").write_text(f"n,at\n1,{good}\n2,\n3,{value}\n")
        assert option_status(path, type, options, engine) == status


def test_a_typed_column_has_the_time_zone_of_its_type(tmp_path, engine):
    for zone, status in (("UTC", "pass"), (None, "fail")):
        pq.write_table(pa.table({"at": pa.array([1], pa.timestamp("us", zone))}), path := tmp_path / f"{zone}.parquet")
        assert option_status(path, "timestamp", "timezone: true", engine) == status


def test_a_typed_time_of_day_has_no_spelling(tmp_path):
    pq.write_table(pa.table({"at": pa.array([1], pa.time64("us"))}), path := tmp_path / "t.parquet")
    assert option_status(path, "time", "format: 'HH:mm'") == "pass"
    assert option_status(path, "time", "timezone: true") == "error"


@pytest.mark.parametrize("keys", ["missingValues: [n/a]", "argument: {missingValues: [n/a]}", "units: percent"])
def test_a_misplaced_key_of_a_quality_rule_is_an_error(tmp_path, keys):
    property = f"{{name: code, quality: [{{metric: missingValues, {keys}, mustBeLessThan: 2}}]}}"
    contract = write(tmp_path, f"{HEAD}schema: [{{name: orders, properties: [{property}]}}]")
    found = rc.check(tmp_path / "orders.csv", contract).checks[1]
    assert found.status == "error" and keys.partition(":")[0] in found.message
