"""What versions 3.0 and 3.2 of the standard have, and what contracts written for datacontract-cli rely on."""

import json
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rowcall as rc
from rowcall.base.errors import SuiteError


@pytest.fixture
def run(tmp_path):
    """Checks CSV text, JSON records or an Arrow table against properties."""

    def check(data, *properties, version="3.2.0", more="", **options):
        lines = "".join(f"  - {each}\n" for each in properties)
        (tmp_path / "c.yaml").write_text(f"apiVersion: v{version}\n{more}\nschema:\n- name: t\n  properties:\n{lines}")
        if isinstance(data, pa.Table):
            pq.write_table(data, path := tmp_path / "t.parquet")
        elif isinstance(data, list):
            (path := tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, data)))
        else:
            (path := tmp_path / "t.csv").write_text(data)
        return rc.check(path, tmp_path / "c.yaml", **options)

    return check


def not_passed(result):
    return {each.name: each.status for each in result.checks if each.status != "pass"}


@pytest.mark.parametrize(
    ("keys", "good", "bad"),
    [
        ("quality: [{rule: validValues, validValues: [kg, lb]}]", "lb", "LB"),
        ("quality: [{rule: validValues, arguments: {validValues: [1, 2]}, mustBe: 0}]", "2", "3"),
        ("enum: [{value: '007', label: Agent}, {value: null}], logicalType: string", "007", "7"),
        ("enum: [{value: 1}, {value: 2}], logicalType: integer", "2", "3"),
        ("enum: [{value: null}]", "", "a"),
        ("logicalTypeOptions: {enum: [a, b]}", "b", "c"),
        ("""customProperties: [{property: enum, value: '["a", true]'}]""", "true", "c"),
        ("physicalType: VARCHAR(3), logicalType: string", "åäö", "four"),
        ("physicalType: 'varchar2(3 char)'", "123", "1234"),
        ("physicalType: 'decimal(4, 2)', logicalType: number", "-99.99", "100"),
        ("physicalType: 'numeric(4,2)'", "1.500", "1.505"),
        ("physicalType: 'NUMBER(38,0)'", "12", "1.5"),
        ("quality: [{query: 'select max(${field}) from ${model}', mustBe: 1}]", "1", "2"),
        ("quality: [{query: 'select max({field}) from `{project}.{dataset}.{model}`', mustBe: 1}]", "1", "2"),
        ("quality: [{query: 'select max(v) from {table}', mustNotBeBetween: [2, 3]}]", "1", "2"),
        ("quality: [{metric: nullValues, unit: '%', mustBe: 50}]", "1", ""),
        ("quality: [{metric: missingValues, arguments: {missingValues: [x]}, mustBe: 1}]", "a", ""),
    ],
)
def test_a_rule_passes_good_values_and_fails_bad_ones(run, keys, good, bad):
    statuses = [run(f"n,v\n1,{each}\n2,\n", f"{{name: v, {keys}}}").status for each in (good, bad)]
    assert statuses == ["pass", "fail"]


def test_rules_of_version_3_0_that_are_unclear_are_refused(run):
    rules = "[{rule: nullCheck}, {rule: validValues, validValues: [a], mustBeGreaterThan: 0}, {rule: minCheck}]"
    _, nulls, unclear, unknown, _ = run("n,v\n1,b\n2,\n", f"{{name: v, quality: {rules}}}", version="3.0.2").checks
    assert (nulls.status, unclear.status, unknown.status) == ("fail", "error", "error")
    assert "invalidValues" in unclear.message and "minCheck" in unknown.message


def test_every_rule_of_a_missing_column_fails(run, tmp_path):
    gone = """name: Gone
    logicalType: timestamp
    primaryKey: true
    required: true
    logicalTypeOptions: {defaultTimezone: Asia/Tokyo, minimum: '2020-01-01 00:00'}
    quality:
    - {metric: nullValues, mustNotBeBetween: [1, 2]}
    - {metric: invalidValues, arguments: {validValues: [a]}, mustBe: 0}"""
    result = run("n\n1\n", gone, "{name: n, logicalType: integer, enum: [2]}", failed_rows=tmp_path / "failed.csv")
    assert [each.status for each in result.checks[:-1]] == ["fail"] * 7
    assert (result.exit_code, result.checks[2].message) == (1, "the column Gone is missing")
    assert "n: enum" in (tmp_path / "failed.csv").read_text()
    misspelt = run("n\n1\n", "{name: n, quality: [{query: 'select max(m) from {object}', mustBe: 1}]}")
    assert misspelt.checks[1].status == "error"


@pytest.mark.parametrize("typed", [False, True])
def test_each_timestamp_has_its_own_default_zone(run, engine, typed):
    def at(name, zone, instant):
        options = (
            f"{zone and f'defaultTimezone: {zone},'} minimum: '2026-01-01T{instant}Z', maximum: '2026-01-01T{instant}Z'"
        )
        return f"{{name: {name}, logicalType: timestamp, logicalTypeOptions: {{{options}}}}}"

    noon = datetime(2026, 1, 1, 12)
    data = pa.table({name: [noon] for name in "abc"}) if typed else f"a,b,c\n{noon},{noon},{noon}\n"
    properties = at("a", "Asia/Tokyo", "03:00"), at("b", "", "12:00"), at("c", "Europe/Oslo", "11:00")
    result = run(data, *properties, engine=engine)
    assert not_passed(result) == {} and len(result.checks) >= 7


STOCK = """name: stock
    logicalType: map
    map:
      key: {logicalType: string, logicalTypeOptions: {maxLength: 2}}
      value:
        logicalType: object
        properties: [{name: n, logicalType: integer, required: true, logicalTypeOptions: {minimum: 0}}]"""


@pytest.mark.parametrize("typed", [False, True])
def test_the_keys_and_values_of_a_map_have_rules(run, engine, typed):
    def data(*maps):
        type = pa.map_(pa.string(), pa.struct({"n": pa.int64()}))
        return pa.table({"stock": pa.array(maps, type)}) if typed else [{"stock": each} for each in maps]

    assert not_passed(run(data({"no": {"n": 1}}, {"se": {"n": 0}}, {}, None), STOCK, engine=engine)) == {}
    result = run(data({"no": {"n": -7654}, "swe": {"n": None}}), STOCK, engine=engine, private="stock")
    names = "stock.key: maxLength 2", "stock.value.n: required", "stock.value.n: minimum 0"
    assert not_passed(result) == dict.fromkeys(names, "fail")
    assert "7654" not in result.to_json()


def test_a_map_has_the_types_of_its_keys_and_values(run):
    property = "{name: m, map: {key: {logicalType: string}, value: {logicalType: integer}}}"
    numbered = pa.table({"m": pa.array([{1: "a"}], pa.map_(pa.int8(), pa.string()))})
    assert not_passed(run(numbered, property)) == {"t: properties": "fail", "m.key: logicalType string": "fail"}
    for data in (pa.table({"m": [1]}), pa.table({"other": [1]})):
        assert set(not_passed(run(data, property)).values()) == {"fail"}
    assert run([{"m": {}}], property).status == "pass"


def test_a_vector_has_its_length_and_its_norm(run):
    options = "{dimensions: 2, normalized: true, elementType: int8, distanceMetric: cosine, embeddingModel: any}"
    property = f"{{name: v, logicalType: vector, logicalTypeOptions: {options}}}"
    assert not_passed(run(pa.table({"v": [[0, -1], None]}), property)) == {}
    assert list(not_passed(run(pa.table({"v": [[1, 2, 300]]}), property)).values()) == ["fail"] * 3


def test_measures_and_dimensions_are_computed_unless_they_are_stored(run, engine):
    properties = (
        "{name: total, semanticType: measure, logicalType: number, transformLogic: SUM(n), "
        "logicalTypeOptions: {maximum: 5}}",
        """{name: month, semanticType: dimension, logicalType: date, unique: true, """
        """transformLogic: "date_trunc('MONTH', at)"}""",
        "{name: at, logicalType: date, physicalType: TIMESTAMP, semanticType: dimension}",
    )  # fmt: skip
    rows = "n,at\n2,2026-01-01 10:00\n{},2026-0{}-02 10:00\n"
    assert not_passed(run(rows.format(3, 2), *properties, engine=engine)) == {}
    failed = not_passed(run(rows.format(4, 1), *properties, engine=engine))
    assert failed == {"total: maximum 5": "fail", "month: unique": "fail"}
    assert not_passed(run("total\n6\n", properties[0], engine=engine)) == {"total: maximum 5": "fail"}
    assert run("n\n1\n", "{name: total, semanticType: measure}", engine=engine).status == "warn"


def test_variables_are_read_in_queries_and_in_all_of_version_3_2(run, monkeypatch):
    monkeypatch.setenv("ODCS_WORD", "b")
    property = "{name: v, description: '${ODCS_UNSET}', enum: ['${ODCS_WORD}', '${ODCS_UNSET:-c}']}"
    assert [run("v\nb\nc\n", property, version=each).status for each in ("3.2.0", "3.1.0")] == ["pass", "fail"]
    query = """{name: v, quality: [{query: "select count_if(v = '${ODCS_WORD}') from ${model}", mustBe: 1}]}"""
    assert run("v\nb\nc\n", query, version="3.1.0").status == "pass"
    with pytest.raises(SuiteError, match=r"c.yaml:6: .*ODCS_UNSET is not set"):
        run("v\nb\n", "{name: v, enum: ['${ODCS_UNSET}']}")


@pytest.mark.parametrize(
    ("age", "status"), [("2, unit: y", "pass"), ("1, unit: y", "fail"), ("15, unit: m", "pass"), ("P1Y1M", "fail")]
)
def test_retention_limits_the_age_of_every_value(run, age, status):
    level = f"slaProperties: [{{property: retention, element: t.at, value: {age}}}]"
    result = run("at\n2025-01-01\n2026-03-01\n", "{name: at, logicalType: date}", more=level, now="2026-03-02")
    assert result.status == status


def test_a_column_keeps_its_zone_where_only_some_files_have_none(tmp_path, engine):
    for name, zone, hour in (("plain", None, 12), ("zoned", "UTC", 3)):
        at = pa.array([datetime(2026, 1, 1, hour)], pa.timestamp("us", zone))
        pq.write_table(pa.table({"at": at}), tmp_path / f"{name}.parquet")
    same = rc.in_range("at", at_least="2026-01-01T03:00Z", at_most="2026-01-01T03:00Z")
    assert rc.check(tmp_path, same, timezone={"at": "Asia/Tokyo"}, engine=engine).status == "pass"
    assert '"timezone"' in rc.check(tmp_path, same, timezone={"ta": "Asia/Tokyo"}, engine=engine).text()
