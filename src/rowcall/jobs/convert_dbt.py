"""`rowcall convert FOLDER -o DIR`: writes a dbt project's tests as a rowcall project."""

import os
import re
from typing import NamedTuple

from rowcall.base.suite_checksum import with_checksum
from rowcall.outputs.files import Output
from rowcall.suite.convert import NotConvertible
from rowcall.suite.dbt.adapters import FileConnector
from rowcall.suite.dbt.project import CONNECTION, read_dbt_project
from rowcall.suite.find_project import PROJECT_FILE
from rowcall.suite.write import write_entry, write_suite

_HEADING = "Converted by rowcall from a dbt project."


class Written(NamedTuple):
    suites: int
    checks: int
    notes: list[str]


def convert_dbt(file: str, output: str, target: str | None, force: bool) -> Written:
    """Nothing is written unless every test and every file can be."""
    project = read_dbt_project(file, target)
    checks = [check for suite in project.suites for check in suite.checks]
    if problems := [f"{check.name}: {why}" for check in checks if (why := vars(check.kind)["problem"])]:
        raise NotConvertible(problems)
    connector = FileConnector(project.target, os.path.dirname(file), output)
    # The options are as the file must have them, so the writer's escapes of `${` are taken out again.
    connections = write_entry("connections", {CONNECTION: connector.options()}).replace("$${", "${")
    texts = {PROJECT_FILE: f"# {_HEADING}\nsuites: checks\nhistory: .rowcall\n{connections}\n"}
    for suite in project.suites:
        stem = re.sub(r"^\W|[^\w.-]", "_", suite.name)
        while f"checks/{stem}.yaml".casefold() in map(str.casefold, texts):
            stem += "_"
        texts[f"checks/{stem}.yaml"] = write_suite(suite, heading=_HEADING)
    inputs = [file, *project.suites[0].other_files]
    files = {
        Output(os.path.join(output, name), "conversion", tuple(inputs), force): with_checksum(text).encode()
        for name, text in texts.items()
    }
    for each, content in files.items():
        each.refuse_if_unsafe(content)
    for each, content in files.items():
        each.write(content)
    notes = [f"set {name} to {value}" for name, value in connector.new_variables.items()]
    if os.path.isdir(folder := os.path.join(output, "checks")):
        others = sorted(name for name in os.listdir(folder) if f"checks/{name}" not in texts)
        notes += [f"left {os.path.join(folder, name)}, which has none of the dbt project's tests" for name in others]
    return Written(len(project.suites), len(checks), notes)
