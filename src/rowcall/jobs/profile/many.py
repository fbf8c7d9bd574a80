"""Profiles several tables of a database or a folder."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from rowcall.base.documents import FORMAT, Document
from rowcall.base.keywords import keyword_options
from rowcall.base.options import convert
from rowcall.base.wording import printable
from rowcall.jobs.options import CommonOptions, Options
from rowcall.jobs.profile import inputs_of, profile
from rowcall.jobs.profile.result import Profile
from rowcall.jobs.result import Reportable, report_writer
from rowcall.jobs.tables import for_each_table, tables_of
from rowcall.kinds.core.keywords import Names


class Profiles(Reportable):
    """The profiles of several tables. `profiles["orders"]` is one of them."""

    source: str
    """Where the tables are, without credentials."""
    tables: Sequence[Profile]
    """A `Profile` for each table that could be read."""
    errors: Mapping[str, str]
    """For each of the others, why it could not be read."""

    @property
    def exit_code(self) -> int:
        return 2 if self.errors else 0

    def to_dict(self) -> Document:
        found = {"tables": [table.to_dict() for table in self.tables], "errors": dict(self.errors)}
        return {"format": FORMAT, "command": "profile", "source": self.source, **found}

    def text(self, width: int = 100, colour: bool = False) -> str:
        errors = (printable(f"{name}: could not be profiled: {why}") for name, why in self.errors.items())
        return "\n\n\n".join([*(table.text(width, colour) for table in self.tables), *errors])

    def __getitem__(self, name: str) -> Profile:
        return {table.name: table for table in self.tables}[name]


@keyword_options
def profile_tables(
    data: object, tables: Names = "*", *, approx: bool = False, **options: Unpack[CommonOptions]
) -> Profiles:
    """Profile the tables of a database or a folder that `tables` names, perhaps by patterns such as `order_*`."""
    settings = Options.from_keywords(options)
    source = settings.source(data)
    chosen = tables_of(source, convert(tables, tuple[str, ...], "tables"))
    inputs = tuple(dict.fromkeys(place for each in chosen.values() for place in inputs_of(each)))
    with_reports = report_writer(options, inputs)

    def one(name: str, own: dict[str, Any]) -> Profile:
        return profile(chosen[name], approx=approx, **own).replace(name=name)

    profiles, errors = for_each_table(one, chosen, settings)
    return with_reports(Profiles(str(source), list(profiles.values()), errors, inputs=inputs))
