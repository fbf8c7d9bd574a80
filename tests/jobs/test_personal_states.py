import pyarrow.parquet as pq
import pytest

import rowcall as rc


@pytest.mark.parametrize("show_values", [False, True])
@pytest.mark.parametrize("check", [rc.unique("contact"), rc.row_count(by="contact", at_most=1)])
def test_states_hold_no_personal_data_unless_asked(tmp_path, check, show_values):
    (tmp_path / "lake").mkdir()
    for name, status in (("a", "pass"), ("b", "fail")):
        (tmp_path / f"lake/{name}.csv").write_text(f"code,contact\n{name}-1,ann@example.org\n{name}-2,b@example.org\n")
        options = {"incremental": True, "history": tmp_path / "past", "show_values": show_values}
        result = rc.check(tmp_path / "lake", [check, rc.unique("code"), rc.not_null("contact")], **options)
        assert (result.status, bool(result.notes)) == (status, not show_values)
    stored = str([pq.read_table(file).to_pydict() for file in tmp_path.glob("past/**/*.parquet")])
    assert "b-2" in stored and ("example.org" in stored) == show_values
