import hashlib
import os
import random
from datetime import UTC, date, datetime

import pyarrow as pa
import pytest

import rowcall as rc
from rowcall.base.errors import SuiteError
from rowcall.suite.imported_rules import rename_to_dataset
from rowcall.suite.load import parse_suite

NOW = "2026-03-10T12:00"
DATA = """id,code,amount,seen,note,void,odd
1,a,10,2026-03-10 11:00,x,,0.5
2,b,20,2026-03-09 11:00, ,,7
3,b,30,2026-03-01 00:00,,,word
4,,40,2026-03-10 10:00,long,,3000000000
"""
REF = "id,code,amount\n1,a,10\n2,b,20\n3,c,30\n4,,140\n"

# Each rule with its status and, where it matters, its value. All were worked out by hand.
SAYABLE = [
    ("RowCount = 4", "pass", 4),
    ("RowCount between 4 and 9", "fail"),
    ("RowCount not between 4 and 9", "pass"),
    ("RowCount not between 3 and 5", "fail"),
    ("RowCount in [1, 4]", "pass"),
    ("RowCount not in [1, 4]", "fail"),
    ("RowCount = 10 - 2 * (1 + 2)", "pass"),
    ("RowCount = 2 where \"code = 'b'\"", "pass"),
    ("ColumnCount >= 7", "pass", 7),
    ('ColumnExists "code"', "pass"),
    ('ColumnExists "nope"', "fail"),
    ("IsComplete id", "pass"),
    ('IsComplete "code"', "fail", 0.75),
    ('IsComplete "code" where "id > 9"', "empty"),
    ('Completeness "code" > 0.75', "fail"),
    ('IsUnique "code"', "fail"),
    ('IsUnique "code" "note"', "pass"),
    ('IsUnique "code" "void"', "fail"),
    ('IsPrimaryKey "id" "code"', "fail"),
    ('Uniqueness "code" < 0.5', "pass", 1 / 3),
    ('UniqueValueRatio "code" = 0.5', "pass"),
    ('DistinctValuesCount "code" = 3', "pass", 3),
    ('Mean "amount" > -1', "pass", 25),
    ('Sum "amount" != 100', "fail"),
    ('StandardDeviation "amount" < 12', "pass", 125**0.5),
    ('ColumnCorrelation "id" "amount" = 1', "pass"),
    ('ColumnValues "amount" between 10 and 41', "fail", 0.75),
    ('ColumnValues "amount" not between 10 and 20', "pass"),
    ('ColumnValues "odd" not between 0 and 1', "fail", 0.5),
    ('ColumnValues "amount" > 10 with threshold > 0.75', "fail", 0.75),
    ('ColumnValues "amount" > 10 with threshold >= 0.75', "pass"),
    ('ColumnValues "amount" > 0 with threshold < 1', "fail"),
    ('ColumnValues "amount" > 10 where "id > 1" with threshold between 0.5 and 1', "fail"),
    ('ColumnValues "code" in ["a", "b"]', "fail", 0.75),
    ('ColumnValues "code" in ["a", "b", NULL]', "pass"),
    ('ColumnValues "code" in $codes', "fail", 0.75),
    ('ColumnValues "code" != "a"', "fail", 0.75),
    ('ColumnValues "code" not in ["z"]', "pass"),
    ('ColumnValues "code" not in ["z", null]', "fail", 0.75),
    ('ColumnValues "void" != 1', "pass"),
    ('ColumnValues "void" = NULL', "pass"),
    ('ColumnValues "code" != NULL', "fail"),
    ('ColumnValues "note" != WHITESPACES_ONLY', "fail", 0.5),
    ('ColumnValues "note" in ["x", "lon.", EMPTY, WHITESPACES_ONLY]', "fail", 0.5),
    ('ColumnValues "note" matches "[a-z]"', "fail", 0.25),
    ('ColumnValues "note" not matches "^l\\w+$"', "fail", 0.5),
    ('ColumnValues "note" not matches "x|lo"', "fail", 0.5),
    ('ColumnValues "seen" > (now() - 3 days)', "fail", 0.75),
    ('ColumnValues "seen" <= now()', "pass"),
    ('ColumnValues "seen" between "2026-03-01" and "2026-03-10"', "fail", 0.25),
    ('ColumnValues "seen" not between "2026-03-01" and "2026-03-10"', "fail", 0.75),
    ('ColumnLength "code" < 2', "pass"),
    ('ColumnLength "code" = 1', "fail", 0.75),
    ('ColumnLength "note" in [0, 1, 4]', "pass"),
    ('ColumnDataType "amount" = "Integer"', "pass"),
    ('ColumnDataType "odd" = "INTEGER"', "fail", 0.25),
    ('ColumnDataType "odd" = "Long" with threshold >= 0.5', "pass", 0.5),
    ('ColumnDataType "odd" = "Double"', "fail", 0.75),
    ('ColumnDataType "code" != "Decimal(9,2)"', "pass"),
    ('DataFreshness "seen" <= 24 hours', "fail", 0.5),
    ('DataFreshness "seen" between 30 minutes and 10 days', "pass"),
    ("CustomSql \"select max(primary.id) from primary where code <> 'from primary'\" = 3", "pass", 3),
    ('CustomSql "select count(*) from ref r, primary p where p.code = r.code" = 3', "pass"),
    ('ReferentialIntegrity "id" "ref.id" = 1.0', "pass"),
    ('ReferentialIntegrity "id, code" "ref.{id,code}" > 0.5', "fail", 0.5),
    ('RowCountMatch "ref" = 1', "pass"),
    ('AggregateMatch "sum(amount)" "sum(ref.amount)" = 0.5', "pass"),
    ('(IsComplete "code") or (RowCount = 4) and (IsUnique "id")', "pass"),
    ('((IsComplete "id") OR (RowCount = 4)) AND (IsUnique "code")', "fail"),
    ('(ColumnValues "id" < 3) or (ColumnValues "id" >= 3)', "fail"),
    ('IsComplete "id" AND IsUnique "code"', "fail"),
    ("IsUnique id and IsComplete code", "fail"),
    ('RowCount between 1 and 5 and IsComplete "id"', "pass"),
    ("RowCount = 4 or RowCount = 1 and RowCount = 2", "pass"),
    ('IsComplete id and (RowCount = 1 OR IsUnique id) labels=["a"="b"]', "pass"),
    ("Completeness of code = 0.75", "pass"),
    ('ColumnCorrelation of id and "amount" = 1', "pass"),
    ("IsUnique OF code AND note", "pass"),
    ('Mean "`amount`" = "25"', "pass"),
    ('ColumnValues "`amount`" between "9.5" and "40" with threshold > "0.7"', "pass", 0.75),
    ('ReferentialIntegrity "`id`,`code`" "ref.{`id`,code}" = 0.5', "pass"),
    ('ColumnValues "seen" > "10:30"', "fail", 0.25),
    ('ColumnValues "seen" between "7:30 AM" and "5:30 AM" with timeZone = "America/New_York"', "fail", 0.5),
    ('ColumnDataType "code" = "String"', "fail", 0.75),
    ('ColumnDataType "code" = "String" where "code is not null"', "pass"),
    ('ColumnDataType "seen" = "Date"', "fail", 0.25),
    ('ColumnDataType "seen" != "Date"', "fail", 0.75),
    ('ColumnDataType "seen" = "Timestamp"', "pass"),
    ('IsComplete "id" labels=["team"="a # b"]', "pass"),
]
UNSAYABLE = [
    ('ColumnDataType "odd" in ["Integer", "Date", "Long"]', "fail", 0.5),
    ('ColumnDataType "odd" not in ["Integer", "Boolean"]', "fail", 0.75),
    ('ColumnDataType "code" in ["Date", "String"] with threshold = 0.75', "pass"),
    ('ColumnDataType "code" != "String"', "fail", 0.25),
    ('ColumnNamesMatchPattern "[a-z]"', "pass"),
    ('ColumnNamesMatchPattern "d$"', "fail", 3 / 7),
    ('CustomSql "select id from primary where amount > 10"', "fail", 0.75),
    ('CustomSql "select id, code from primary where amount > 10" with threshold > 0.7', "pass", 0.75),
    ('DatasetMatch "ref" "id" "code->code" >= 0.75', "pass", 0.75),
    ('DatasetMatch "ref" "id->id" "code,amount" = 1', "fail", 0.5),
    ('DatasetMatch "ref" "id" >= 0', "fail"),
    ('DatasetMatch "ref" "code" "id" >= 0', "fail"),
    ('DatasetMatch "same" "id" = 1', "pass"),
    ('SchemaMatch "same" = 1', "pass"),
    ('SchemaMatch "ref" >= 0', "fail"),
]
BROKEN = {
    'IsComplet "id"': 'Did you mean "IsComplete"',
    'IsComplete "id" > 1': "takes no condition",
    'IsComplete "id" IsUnique "id"': "comma missing",
    'IsComplete "nope"': "no column",
    'Mean "id"': "needs a condition",
    'Mean "id" > "x"': "expected a number",
    'Mean "id" > 1 / 0': "zero",
    'Mean "id" > 1 with threshold > 0.5': "threshold",
    'Mean "id" > $nope': "not defined",
    'ColumnValues "id" > 1 with colour = "red"': "with colour",
    'ColumnValues "id" > last()': "single values",
    'ColumnValues "id" > 1 with colour > 2': "with colour",
    'ColumnValues "seen" > "09:00" with timeZone = "Mars"': "timeZone",
    'ColumnValues "seen" > "13:00 PM"': "a time such as",
    'ColumnDataType "seen" = "Date" with format = "yy.MM"': "dd-MM-yyyy",
    'ColumnDataType "id" in ["Long", "Lung"]': "unknown data type",
    "RowCount > 0 and Nope id": "unknown rule type",
    "IsComplete 2nd": 'no column "2nd"',
    'RowCountMatch "other" = 1': "--ref other=",
    "RowCount > last()": "--history",
    'DetectAnomalies "RowCount"': "--history",
    '(RowCount > 0) or (Nope "id")': "unknown rule type",
    'CustomSql "select hypot(id, 1) from primary" > 0': "hypot",
}


def write(folder, rules, more=""):
    (folder / "data.csv").write_text(DATA)
    (folder / "ref.csv").write_text(REF)
    (folder / "rules.dqdl").write_text('codes = ["a", "b"] Rules = [\n' + ",\n".join(rules) + "\n]" + more)
    return folder / "rules.dqdl"


def test_each_rule_has_its_meaning(tmp_path, engine):
    cases = SAYABLE + UNSAYABLE
    rules = write(tmp_path, [rule for rule, *_ in cases])
    refs = {"ref": tmp_path / "ref.csv", "same": tmp_path / "data.csv"}
    *results, last = rc.check(tmp_path / "data.csv", rules, refs=refs, now=NOW, engine=engine).checks
    wrong = [
        (case, found.status, found.value, found.message)
        for case, found in zip(cases, results, strict=True)
        if (found.name, found.status, found.value)[: len(case)] != (*case[:2], *map(pytest.approx, case[2:]))
    ]
    assert not wrong
    assert last.kind == "well_formed"


@pytest.mark.parametrize(
    ("condition", "good", "bad"),
    [
        ('not matches "test"', ["testing café", "a test", "testé"], ["test", "test one", "test-é", "", "a\nb", None]),
        ('not matches "(?i)n/?a"', ["nah"], ["N/A here"]),
        ('not matches "x|lo"', ["long", "ax"], ["xy", "lo and behold"]),
        ('not matches ".*é.*"', ["ça va"], ["un café noir"]),
        ('not matches "^a+$"', ["a à"], ["aa"]),
        ('not matches "tmp-"', ["tmp- 1"], ["tmp-", "tmp-1"]),
        ('matches "[a-z]*"', ["abc"], ["", "a1"]),
        ('matches "^(?!no).*$"', ["yes"], ["", "no"]),
        ('matches "a|b?"', ["a", "b"], ["", "ab"]),
        ("!= EMPTY", ["a"], ["", None]),
        ('not in ["a", WHITESPACES_ONLY]', ["b", ""], [" ", "\t", None]),
        ("= WHITESPACES_ONLY", ["  "], ["\t", ""]),
    ],
)
def test_text_fails_wherever_deequ_fails_it(condition, good, bad):
    rules = parse_suite(f'Rules = [ColumnValues "v" {condition}]'.encode(), "r.dqdl")
    assert rc.check(pa.table({"v": good}), rules).status == "pass"
    assert rc.check(pa.table({"v": bad}), rules).checks[0].failed == len(bad)


def test_rules_that_became_stricter_keep_their_history():
    """The identities are those that 0.1.0 gave."""
    rules = [
        'ColumnValues "v" not matches "a" where "id > 1"',
        'ColumnValues "v" matches "a*" with threshold > last()',
        '(ColumnValues "v" != EMPTY) or (ColumnValues "v" = WHITESPACES_ONLY)',
    ]
    suite = parse_suite(f"Rules = [{', '.join(rules)}]".encode(), "r.dqdl")
    assert [check.identity for check in suite.checks] == ["f43ff09205ccabc5", "a15dd95ed3c73ace", "bff32a12ab71305e"]


@pytest.mark.parametrize(
    ("rule", "identity"),
    [
        ('ColumnDataType "v" = "Integer"', "0572738dc84cc6bf"),
        ('ColumnDataType "v" != "Date" where "id > 1"', "e547bc416c373db6"),
        ('ColumnDataType "v" = "Date" with threshold > last()', "931eb408a965473e"),
        ('ColumnDataType "v" = "Date" with threshold in [0.5, 1]', "e523f7708a9e447c"),
        ('(ColumnDataType "v" = "Date") or (ColumnDataType "v" = "Integer")', "87c5e4738f431152"),
    ],
)
def test_a_rule_about_types_keeps_its_history_alone_and_inside_another(rule, identity):
    """The identities are those that 0.1.0 gave."""
    assert parse_suite(f"Rules = [{rule}]".encode(), "r.dqdl").checks[0].identity == identity


def test_a_name_is_no_pattern_and_nan_fails_a_mean():
    rules = ['IsComplete "i?"', '(IsComplete "*") or (RowCount = 0)', 'IsComplete "ok?"', 'Mean "x" > 0']
    rules += ['Mean "x" > 0 where "id = 1"', 'Sum "x" in [1, 2]', 'ColumnCorrelation "id" "x" > -2']
    suite = parse_suite(f"Rules = [{', '.join(rules)}] Analyzers = [Completeness of AllColumns]".encode(), "r.dqdl")
    result = rc.check(pa.table({"id": [1, 2, 3], "ok?": [1, 1, 1], "x": [2.0, float("nan"), 0.0]}), suite)
    assert [each.status for each in result.checks] == ["error", "error", "pass", "fail", "pass", "fail", "fail"]
    assert (result.checks[3].value, len(result.metrics)) == (1, 3)


def test_a_rule_that_cannot_run_names_its_line_and_spoils_no_other(cli):
    ran = cli("check", write(cli.folder, [*BROKEN, "RowCount = 4"]), "--data", "data.csv", "--json")
    checks = ran.json["checks"]
    for line, (rule, words), found in zip(range(2, 99), BROKEN.items(), checks, strict=False):
        assert (found["name"], found["status"]) == (rule, "error")
        assert found["message"].startswith(f"line {line}: ") and words in found["message"], found["message"]
    assert (ran.status, checks[len(BROKEN)]["status"]) == (2, "pass")


@pytest.mark.parametrize("seed", range(3))
def test_a_conversion_gives_the_same_verdicts(cli, seed):
    """On random mixes of the cells, with nulls, and with seed 0 on no rows."""
    write(cli.folder, [rule for rule, *_ in SAYABLE], "Analyzers = [RowCount, ColumnLength code]")
    header, *rows = (line.split(",") for line in DATA.splitlines())
    pick = random.Random(seed).choice
    mixed = [[pick([*cells, ""]) for cells in zip(*rows, strict=True)] for _ in range(seed * 3)]
    (cli.folder / "mixed.csv").write_text("".join(",".join(row) + "\n" for row in [header, *mixed]))
    (cli.folder / "out").mkdir()
    assert cli("convert", "rules.dqdl", "-o", "out/s.yaml", "--data", "data.csv", "--ref", "ref=ref.csv").status == 0
    shared = "--data", "mixed.csv", "--now", NOW, "--json"
    before, after = cli("check", "rules.dqdl", "--ref", "ref=ref.csv", *shared), cli("check", "out/s.yaml", *shared)

    def verdicts(ran):
        checks = [(each["name"], each["status"], each["value"], each.get("empty")) for each in ran.json["checks"]]
        return ran.status, checks, ran.json["metrics"]

    assert verdicts(before) == verdicts(after)
    assert not [each["message"] for each in before.json["checks"] if each["status"] == "error"]


def test_convert_refuses_by_line_and_writes_nothing(cli):
    write(cli.folder, ["RowCount > 0", "RowCount > last()", "Nope", "(RowCount > 0) and (FileSize > 1 B)"])
    ran = cli("convert", "rules.dqdl", "-o", "s.yaml")
    assert [line.split(": ")[1] for line in ran.err.splitlines()[:-1]] == [f"rules.dqdl:{n}" for n in (3, 4, 5)]
    assert ran.status == 2 and not (cli.folder / "s.yaml").exists()


def test_last_reads_the_history_of_the_metric(cli):
    def run(day, rows, *rules):
        write(cli.folder, rules, "Analyzers = [RowCount]")
        (cli.folder / "data.csv").write_text("id\n" + "1\n" * rows)
        ran = cli("check", "rules.dqdl", "--data", "data.csv", "--history", "h", "--date", f"2026-03-0{day}", "--json")
        return [each["status"] for each in ran.json["checks"][:-1]]

    assert run(1, 2, "RowCount > last()", "RowCount <= last()", 'Sum "id" > 0') == ["pass", "fail", "pass"]
    assert run(2, 4, "RowCount = last() * 2", 'DetectAnomalies "RowCount"') == ["pass", "empty"]
    passing = [
        "RowCount = avg(last(3))",
        "RowCount = index(last(2), 1) + 1",
        "RowCount between min(last(2)) and max(last(2))",
        "RowCount = abs(last() - 7) * std(last(2))",
        'Sum "id" = last() + 1',  # the last run did not have it
    ]
    assert run(3, 3, *passing, "RowCount >= last()", "RowCount > last(2)") == ["pass"] * 5 + ["fail", "error"]


def test_analyzers_record_metrics(cli):
    write(cli.folder, [], 'Analyzers = [Mean "amount", ColumnValues "id", AllStatistics "id", Distribution "code", X]')
    mean, low, high, every, counts, unknown = cli("check", "rules.dqdl", "--data", "data.csv", "--json").json["metrics"]
    assert (mean["value"], low["value"], high["value"], every["value"]["sum"]) == (25, 1, 4, 10)
    assert counts["value"]["b"] == 2 and "line 3" in unknown["error"]


def test_an_analyzer_of_all_columns(cli):
    write(cli.folder, [], "Analyzers = [Completeness of AllColumns]")
    metrics = cli("check", "rules.dqdl", "--data", "data.csv", "--json").json["metrics"]
    assert [each["value"] for each in metrics] == [1, 0.75, 1, 1, 0.75, 0, 1]


def test_a_date_is_judged_as_it_is_written(tmp_path, engine):
    """Though rowcall reads every one of these columns as dates or timestamps."""
    cases = {
        'ColumnDataType "a" = "DATE"': "fail",
        'ColumnDataType "a" != "DATE"': "pass",
        'ColumnDataType "a" = "DATE" with format = "dd-MM-yyyy"': "pass",
        'ColumnDataType "a" = "DATE" with format = "MM-dd-yyyy"': "fail",
        'ColumnDataType "b" = "Date"': "fail",
        'ColumnDataType "b" in ["Date", "Long"] with format = "yyyy/MM/dd"': "pass",
        'ColumnDataType "c" = "Timestamp"': "fail",
    }
    rules = write(tmp_path, cases)
    (tmp_path / "data.csv").write_text("a,b,c\n15-02-2023,2023/02/15,15/02/2023 10:00\n")
    assert {
        each.name: each.status for each in rc.check(tmp_path / "data.csv", rules, engine=engine).checks[:-1]
    } == cases


def test_a_number_must_be_written_plainly_and_fit(tmp_path, engine):
    fits = {
        "Integer": (["2147483647", "-2147483648", "+007", "3.0", "1999999999"], ["2147483648", "-2147483649", "3.7"]),
        "Long": ([str(2**63 - 1), str(-(2**63))], [str(2**63), "1e3"]),
        "Double": (["1e3", "-.5", "7."], ["$5", "5%"]),
        "Decimal(4,2)": (["99.994", "99.989", "98.999", "-0.5", "012"], ["99.995", "100", "-"]),
    }
    rows = [
        f'{type.replace(",", "")},{text in good},"{text}"' for type, (good, bad) in fits.items() for text in good + bad
    ]
    rules = [
        f'ColumnDataType n {operator} "{type}" where "type = \'{type.replace(",", "")}\' and {where}"'
        for type in fits
        for operator, where in (("=", "good"), ("!=", "not good"))
    ]
    rules = write(tmp_path, [*rules, 'ColumnDataType grouped = "Double"', 'ColumnDataType grouped in ["Long", "Date"]'])
    (tmp_path / "data.csv").write_text("type,good,n,grouped\n" + "".join(f'{row},"1,234,567"\n' for row in rows))
    checks = rc.check(tmp_path / "data.csv", rules, engine=engine).checks[:-1]
    assert [each.status for each in checks] == ["pass"] * 8 + ["fail"] * 2, [each.message for each in checks]
    assert checks[8].examples == checks[9].examples == ["1,234,567"]


def test_a_date_must_be_in_the_calendar(tmp_path):
    def is_real(*day):
        try:
            return bool(date(*day))
        except ValueError:
            return False

    days = [(y, m, d) for y in (1900, 2000, 2023, 2024) for m in range(14) for d in range(33)]
    rows = [{"a": f"{y}-{m}-{d}", "b": f"{d:02}/{m:02}/{y}", "real": is_real(y, m, d)} for y, m, d in days]
    rules = [
        f'ColumnDataType {column} {operator} "Date" where "{where}" {option}'
        for column, option in (("a", ""), ("b", 'with format = "dd/MM/yyyy"'))
        for operator, where in (("=", "real"), ("!=", "not real"))
    ]
    assert [each.status for each in rc.check(pa.Table.from_pylist(rows), write(tmp_path, rules)).checks] == ["pass"] * 4


def test_a_dotted_name_is_a_column_or_a_field(tmp_path, engine):
    day = datetime(2026, 3, 10)
    fields = [{"n": 1, "at": day}, {"n": 5, "at": day}, {"n": None, "at": None}, None]
    data = pa.table({"s": fields, "t.n": [1, 5, None, None], "t.at": [day, day, None, None]})
    cases = {
        'Completeness "{}.n" = 0.5': 0.5,
        'ColumnValues "{}.n" not between 2 and 9': 0.25,
        'ColumnValues "{}.n" = NULL': 0.5,
        'ColumnLength "{}.n" in [0, 7]': 0.5,
        'ColumnDataType "{}.n" = "Integer"': 0.5,
        'ColumnDataType "{}.n" in ["Integer", "Date"]': 0.5,
        'DataFreshness "{}.at" < 2 days': 0.5,
        'DistinctValuesCount "{}.n" > 0': 3,
    }
    rules = [*(rule.format(name) for name in ("s", "`s`", "t") for rule in cases), 'Sum "`t.n`" = 6']
    checks = rc.check(data, write(tmp_path, rules), now=NOW, engine=engine).checks
    assert [each.value for each in checks] == [*cases.values()] * 3 + [6], [each.message for each in checks]


def test_file_rules(cli):
    (cli.folder / "in").mkdir()
    for name, text, day in (("a", "same", 10), ("b", "same", 9), ("c", "x" * 2000, 1), ("_SUCCESS", "", 1)):
        (cli.folder / "in" / name).write_text(text)
        os.utime(cli.folder / "in" / name, (datetime(2026, 3, day, tzinfo=UTC).timestamp(),) * 2)
    cases = {
        "FileSize > 10 B": "pass",
        'FileSize "in" < 1 KB': "fail",
        'FileSize "in" < 1 KB with threshold > 0.6': "pass",
        'FileSize "none" < 1 KB': "empty",
        'FileFreshness "in" > (now() - 2 days)': "fail",
        'FileFreshness "in" between now() and (now() - 2 days) with recentFiles = 2': "pass",
        'FileFreshness "in" >= "2026-03-01"': "pass",
        'FileFreshness "in/a" between "12:00 AM" and "09:30"': "fail",
        'FileFreshness "in/a" between "8:30 AM" and "09:30" with timeZone = "Asia/Tokyo"': "pass",
        'FileFreshness "in" >= "12:00 AM" with "recentFiles" = "1"': "pass",
        'FileFreshness "in/b" >= "12:00 AM"': "fail",
        'FileUniqueness "in" between 0.3 and 0.4': "pass",
        f'FileMatch "in/a" in ["{hashlib.md5(b"same").hexdigest()}"] with hashAlgorithm = "MD5"': "pass",
        f'FileMatch "in" in ["{hashlib.sha256(b"same").hexdigest()}"]': "fail",
        'FileMatch "in/a" "in/b"': "pass",
        'FileMatch "in/c" "in"': "fail",
    }
    checks = cli("check", write(cli.folder, cases), "--data", "data.csv", "--now", NOW, "--json").json["checks"]
    assert {each["name"]: each["status"] for each in checks[:-1]} == cases


def test_a_file_as_people_save_it():
    text = '\ufeff# hi\r\nMetadata = {"Version": "1.0"}\r\nRules = [\r\n  IsComplete # why\r\n "a \\"b\\"",\r\n]'
    (check,) = parse_suite(text.encode(), "r.dqdl").checks
    assert (check.name, check.kind.column, check.line) == ('IsComplete "a \\"b\\""', 'a "b"', 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "no rule"),
        (b"Rules = [\nRowCount >\n]", r"r.dqdl:3: .*found \"\]\", expected .*a number"),
        (b'Rules = [\nIsComplete "a\n]', "r.dqdl:2: .*never closed"),
        (b"Rules = [\nRowCount > 0", "r.dqdl:2: .*end of the file"),
        ("Rules = [RowCount > 0]".encode("utf-16"), "UTF-8"),
        (b"Rules = [" + b"(" * 9999, "30 deep"),
        (b" " * 2**21, "1 MB"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_parsed(text, message):
    with pytest.raises(SuiteError, match=message):
        parse_suite(text, "r.dqdl")


def test_fuzzed_rules_give_checks_or_a_message():
    chance = random.Random(1)
    rules = [rule.split(" ") for rule in [*(case[0] for case in SAYABLE + UNSAYABLE), *BROKEN]]
    words = [word for rule in rules for word in rule] + list('()[],"\\$#-\0') + ["1e99", "FileSize", "FileMatch", "KB"]
    parsed = 0
    for _ in range(1500):
        rule = list(chance.choice(rules))
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(rule) + 1)
            rule[at : at + chance.randint(0, 1)] = chance.sample(words, chance.randint(0, 1))
        try:
            suite = parse_suite(f"{chance.choice(['Rules', 'Analyzers'])} = [{' '.join(rule)}]".encode(), "r.dqdl")
        except SuiteError as error:
            assert str(error).startswith("r.dqdl")
        else:
            parsed += 1
            assert all(check.line and check.identity for check in suite.checks + suite.metrics)
    assert parsed > 500


def test_only_a_table_named_primary_is_renamed():
    query = "select primary, t.primary, 'primary' from (select 1 from `primary`) t join PRIMARY on primary.a = primary"
    renamed = "select primary, t.primary, 'primary' from (select 1 from dataset) t join dataset on dataset.a = primary"
    assert rename_to_dataset(query, "primary") == renamed
