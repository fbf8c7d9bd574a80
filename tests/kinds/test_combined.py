"""Checks inside checks."""

import pyarrow as pa

import rowcall as rc


def test_deep_nesting_does_not_blow_up():
    check = rc.not_null("a")
    for _ in range(30):
        check = rc.any_of([check])
    assert rc.check(pa.table({"a": [1, None]}), [check]).status == "fail"
