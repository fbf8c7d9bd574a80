"""Compares each `physicalType` with the type that a database declares for the column."""

import re
from collections.abc import Iterator, Mapping

from rowcall.base.options import FrozenMap
from rowcall.base.wording import listing, plural
from rowcall.kinds.core.check import Check, Kind
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.outcome import Outcome
from rowcall.plan.steps import Steps, ask
from rowcall.sources.source import Source
from rowcall.sources.vendors import Vendor, vendor_of
from rowcall.suite.odcs.model import Node, line_at, text_of


def physical_type_checks(root: Node, source: Source | None) -> Iterator[Check]:
    """One for the object, if its data is a table of a database on which datacontract-cli compares the types too."""
    typed = [each for each in root.children() if text_of(each.keys, "physicalType")]
    if typed and source and source.url and source.table and vendor_of(source.url).type_dialect:
        kind = PhysicalTypes(FrozenMap({each.physical_name: text_of(each.keys, "physicalType") for each in typed}))
        yield Check(kind, f"{root.name}: physicalType", line=line_at(typed[0].keys, "physicalType"))


class PhysicalTypes(Kind, listed=False):
    """Each column has its type, under any of its names. A size that the contract gives must be the column's too."""

    types: Mapping[str, str]

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        from rowcall.sources.databases import declared_types

        yield from ask()
        vendor, names = vendor_of(data.run.source.url or ""), {data.column(name).name: name for name in self.types}
        declared = declared_types(data.run.engine, data.run.source)
        wrong, unknown = [], []
        for column, name in names.items():
            wanted, found = self.types[name], declared.get(column)
            if (is_same := _is_same(wanted, found, vendor) if found else None) is None:
                unknown.append(f"{wanted} of {name}")
            elif not is_same:
                wrong.append(f"{name} is {found}, not {wanted}")
        if unknown and not wrong:
            return Outcome("empty", f"cannot compare {listing(unknown)} with the database's types", empty="warns")
        message = "; ".join(wrong) or f"as declared, in {plural(len(names), 'column')}"
        return Outcome("fail" if wrong else "pass", message, len(wrong), "the contract's types")


def _is_same(wanted: str, found: str, vendor: Vendor) -> bool | None:
    """None if the wanted type is not one of this database's, as in a contract for another, or its size is unknown."""
    for synonym, usual in vendor.type_synonyms.items():
        wanted = re.sub(rf"(?i)^({synonym})\b", usual, wanted)
    if wanted.lower().replace(" ", "") in (found.lower().replace(" ", ""), found.lower().partition("(")[0]):
        return True
    ours, theirs = _parsed(wanted, vendor.type_dialect), _parsed(found, vendor.type_dialect)
    if not (ours and theirs):
        return None if theirs else False
    if ours[0] != theirs[0] or not re.search(r"[(<[]", wanted):
        return ours[0] == theirs[0]
    return None if theirs == ("TIMESTAMP", []) else ours[1] == theirs[1]


def _parsed(text: str, dialect: str) -> tuple[str, list[str]] | None:
    """The type's usual name, and what follows that in brackets. As in datacontract-cli, a time zone does not count."""
    from sqlglot import exp
    from sqlglot.errors import SqlglotError

    try:
        type = exp.DataType.build(text, dialect=dialect)
    except SqlglotError:
        return None
    name, sizes = exp.DataType(this=type.this).sql(dialect).upper(), [each.sql(dialect) for each in type.expressions]
    if name.startswith(("TIMESTAMP", "DATETIME")):
        return "TIMESTAMP", sizes
    return name, sizes + ["0"] * (name == "DECIMAL" and len(sizes) == 1)
