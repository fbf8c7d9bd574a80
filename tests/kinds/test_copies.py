import pyarrow as pa

import rowcall as rc

SOURCE = pa.table({"id": [1, 2, 3, 4], "name": ["a ", "b", "c", "d"]})
COPY = pa.table({"id": [1, 2, 3], "name": ["a", "b", "c"], "_loaded_at": [0, 0, 0]})


def test_the_data_is_the_target():
    (found,) = rc.check(COPY, rc.same_as(SOURCE, key="id")).checks
    assert (found.status, found.tested, found.failed, found.value) == ("fail", 4, 2, 0.5)
    assert (found.only_in_source, found.changed_columns) == (1, {"name": 1})
    assert "trimmed spaces" in found.message


def test_in_a_suite(cli):
    (cli.folder / "source.csv").write_text("id,x,secret\n1,1.00,hush\n2,5,hush\n")
    (cli.folder / "copy.csv").write_text("id,y,secret\n1,1.01,mum\n2,6,hush\n")
    (cli.folder / "suite.yaml").write_text("""
data: copy.csv
private: [secret]
checks:
  - same_as: {source: source.csv, key: id, map: {x: y}, tolerance: {x: 0.01}, ignore: secret, where: id = 1}
  - same_as: {source: source.csv, key: id, map: {x: y}, tolerance: 1}
  - same_as: nowhere.csv
  - row_count: {equals: 2}
""")
    ran = cli("check", "suite.yaml", "--json")
    assert [check["status"] for check in ran.json["checks"]] == ["pass", "fail", "error", "pass", "pass"]
    assert "hush" not in ran.output and "mum" not in ran.output


def test_two_empty_tables_prove_nothing():
    assert rc.check(COPY.slice(0, 0), rc.same_as(SOURCE.slice(0, 0))).checks[0].status == "empty"
