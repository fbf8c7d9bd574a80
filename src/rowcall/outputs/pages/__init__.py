"""A module for each command, whose `page(document)` lays out its result."""

from importlib import import_module

from rowcall.base.documents import Document
from rowcall.outputs.page import Page


def page_of(document: Document) -> Page:
    command = document.get("command") or ("summary" if "suites" in document else "check")
    command = "profiles" if command == "profile" and "tables" in document else command
    page: Page = import_module(f"rowcall.outputs.pages.{command}").page(document)
    facts = {label: value for label, value in page.facts.items() if value not in (None, "")}
    return page._replace(facts=facts, sections=[section for section in page.sections if section.blocks])
