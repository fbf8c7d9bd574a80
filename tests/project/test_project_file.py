"""Whatever `rowcall.yaml` holds, the answer is a project or a message, and never shows the password."""

import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

import rowcall as rc
from rowcall.sources.source import Source
from rowcall.suite.project_suites import project_suites

PASSWORD = "n0t-shown"
KEYS = [
    "suites",
    "history",
    "connections",
    "environments",
    "alerts",
    "jobs",
    "report_url",
    "dev",
    "shop",
    "url",
    "path",
    "user",
    "webhook",
    "table",
]
TEXTS = ["checks", "", "2", "${UNSET}", "${", "raw", "a\0b", "~", "s3:/", f"postgresql://u:{PASSWORD}@127.0.0.1/x"]
VALUES = st.recursive(
    st.none() | st.sampled_from(TEXTS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=2),
    max_leaves=4,
)
SETTINGS = {"history": VALUES, "alerts": VALUES, "connections": VALUES | st.fixed_dictionaries({"shop": VALUES})}
ENVIRONMENT = st.fixed_dictionaries({}, optional=SETTINGS) | VALUES
OTHERS = {"suites": VALUES, "jobs": VALUES, "environments": st.fixed_dictionaries({"dev": ENVIRONMENT}) | VALUES}


@settings(max_examples=300)
@given(keys=st.fixed_dictionaries({}, optional=SETTINGS | OTHERS), env=st.sampled_from([None, "dev"]))
def test_any_project_file(project, keys, env):
    project.write("rowcall.yaml", json.dumps(keys))
    try:
        loaded = rc.load_project(env=env)
        with suppress(rc.SuiteError):
            assert PASSWORD not in repr(loaded.resolve(Source(path="shop#orders")))
        assert PASSWORD not in repr(loaded)
        if loaded.suites == ("checks",):
            assert not any(PASSWORD in str(each.error) for each in project_suites(loaded))
    except rc.RowcallError as error:
        assert PASSWORD not in str(error)
