"""The report of several runs: a line for each, the worst first, and then each in full."""

from rowcall.base.documents import Document
from rowcall.base.wording import listing
from rowcall.outputs.page import Badge, Cell, Page, Section, Table
from rowcall.outputs.pages import check
from rowcall.outputs.terminal import headline, summary_headline, worst_first


def page(document: Document) -> Page:
    runs = document["suites"]
    owners = ["Owner"] * any("owner" in run for run in runs)
    rows: list[list[Cell]] = [
        [check.run_name(run), Badge(run["status"]), headline(run), *(run.get("owner") for _ in owners)]
        for run in worst_first(runs)
    ]
    return Page(
        listing(dict.fromkeys(run["name"] for run in runs), most=3),
        Badge(document["status"]),
        summary_headline(runs),
        {"Environment": runs[0].get("environment")},
        [Section("Runs", [Table(["Run", "Result", "Summary", *owners], rows)]), *map(_section, worst_first(runs))],
        [record for run in runs for record in check.records(run)],
        [case for run in runs for case in check.cases(run)],
    )


def _section(run: Document) -> Section:
    blocks = [block for section in check.page(run).sections for block in section.blocks]
    facts = [". ".join(f"{label}: {text}" for label, text in about.items())] if (about := check.about(run)) else []
    return Section(check.run_name(run), [*facts, *blocks], folded=run["status"] == "pass")
