"""What `suggest` returns."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from rowcall.base.documents import FORMAT, Document, plain
from rowcall.base.errors import RowcallError
from rowcall.base.suite_checksum import with_checksum
from rowcall.base.wording import plural
from rowcall.jobs.result import Reportable
from rowcall.jobs.suggest.candidate import Candidate
from rowcall.outputs.files import Output
from rowcall.outputs.inputs import is_same_place
from rowcall.plan.planner import grouped
from rowcall.sources.dated import has_date_in_location
from rowcall.suite.find_project import find_project
from rowcall.suite.load import name_of_suite
from rowcall.suite.portable import portable, variables_in, with_variables
from rowcall.suite.project_suites import project_suites
from rowcall.suite.suite import Suite
from rowcall.suite.write import write_suite


class _GroupedSuite(Suite):
    """A suite whose file has one item for the same check of several columns."""

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"checks": list(self.checks)}


class Suggestion(Reportable):
    """A suggested suite. It prints as YAML, and `check` takes it as it is."""

    suite: Suite
    """The suggested `Suite`."""
    candidates: Sequence[Candidate]  # one for each of the suite's checks
    rows: int
    """The number of rows that it was suggested from."""
    rules: str
    """The rules that were used: `rowcall` or `deequ`."""
    is_text: bool = False  # whether the source is a text file, to whose suite `check` adds `well_formed`

    def to_yaml(self, folder: str = "") -> str:
        """The suite's file, with a path that works from the folder. Credentials are left to the environment."""
        items, reasons = _items_and_reasons(self.candidates)
        source = self.suite.data and portable(self.suite.data, folder)
        heading = f"Suggested by rowcall from {plural(self.rows, 'row')}. Edit it freely."
        if source and has_date_in_location(source):
            heading += "\nIt checks today's data, or that of the day that you give with --date."
        for variable in variables_in(source):
            heading += f"\nSet {variable} in the environment: credentials are not written here."
        keys: dict[str, Any] = vars(self.suite) | {"data": source, "checks": items}
        text = write_suite(_GroupedSuite(**keys), reasons, heading)
        return with_checksum(with_variables(text, source))

    def save(self, file: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the suite. Without `force`, it replaces only a suggestion that nobody has edited."""
        file = os.path.expanduser(file)
        named = self.replace(suite=self.suite.replace(name=_free_name(self.suite.name, file)))
        Output(file, "suggestion", self.inputs, force).write(named.to_yaml(os.path.dirname(file)).encode())

    def text(self, width: int = 100, colour: bool = False) -> str:
        return self.to_yaml().rstrip("\n")

    def to_dict(self) -> Document:
        checks = [
            {"name": check.title, "kind": each.kind, "columns": check.kind.column_names, "severity": check.severity}
            | {"check": check.to_dict(), "reason": each.reason}
            for each, check in zip(self.candidates, self.suite.checks, strict=True)
        ]
        about = {"name": self.suite.name, "rows": self.rows, "rules": self.rules}
        return {"format": FORMAT, "command": "suggest", **about, "checks": plain(checks), "suite": self.to_yaml()}


def _free_name(name: str, file: str) -> str:
    """The name, or else the file's own if another suite of the file's project has it."""
    with suppress(RowcallError):
        if (project := find_project(os.path.dirname(file))) and project.includes(file):
            others = (each for each in project_suites(project) if not is_same_place(each.file or "", file))
            return name_of_suite(file) if name.casefold() in (each.name.casefold() for each in others) else name
    return name


def group_key(candidate: Candidate) -> str:
    """A key that is equal for candidates that differ only in their column."""
    return repr(candidate._replace(options={**candidate.options, "column": "column" in candidate.options}))


def _items_and_reasons(candidates: Sequence[Candidate]) -> tuple[list[dict[str, Any]], list[str]]:
    groups = grouped(candidates, lambda each: group_key(each) if each.kind != "unique" else repr(each))
    items = []
    for first, *others in groups:
        ((kind, options),) = first.check.to_dict().items()
        if others:
            columns = [each.options["column"] for each in (first, *others)]
            options = options | {"column": columns} if isinstance(options, dict) else columns
        items.append({kind: options})
    return items, [group[0].reason for group in groups]
