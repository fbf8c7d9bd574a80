"""The report of several tables' profiles: a line for each, and then each in full."""

from rowcall.base.documents import Document
from rowcall.base.wording import plural
from rowcall.outputs import profile_words as words
from rowcall.outputs.page import Cell, Page, Section, Table
from rowcall.outputs.pages import profile


def page(document: Document) -> Page:
    tables, errors = document["tables"], document["errors"]
    rows: list[list[Cell]] = [[name, f"could not be profiled: {why}"] for name, why in errors.items()]
    rows += [[table["name"], words.headline(table)] for table in tables]
    sections, records = [Section("Tables", [Table(["Table", "Summary"], rows)])], []
    for table in tables:
        own = profile.page(table)
        sections.append(Section(table["name"], [block for each in own.sections for block in each.blocks], folded=True))
        records += [{**record, "table": table["name"]} for record in own.records]
    headline = f"{plural(len(tables), 'table')} profiled" + f", and {len(errors):,} could not be" * bool(errors)
    return Page("Profiles", None, headline, {"Source": document["source"]}, sections, records)
