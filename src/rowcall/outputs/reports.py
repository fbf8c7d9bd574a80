"""Reports. A document's `command` names the module of `pages` that lays it out, and a file's ending its format."""

import os
from collections.abc import Sequence
from importlib import import_module

from rowcall.base.documents import Document, dumps
from rowcall.base.errors import RowcallError, SuiteError
from rowcall.base.secrets import redact_url
from rowcall.base.wording import listing
from rowcall.outputs.files import Output
from rowcall.outputs.pages import page_of
from rowcall.outputs.terminal import is_unread
from rowcall.sources import storage

FORMATS = {
    ".html": "html", ".htm": "html", ".ipynb": "notebook", ".md": "markdown", ".json": "json", ".csv": "spreadsheet",
    ".xml": "junit",
}  # fmt: skip


def write_reports(
    document: Document, files: Sequence[str], inputs: Sequence[str], force: bool, unread: Sequence[str]
) -> list[str]:
    """Write each file that can be written, and return an error message for each of the others."""
    problems = []
    for file in dict.fromkeys(files):
        try:
            content = render(document, _format_of(file)).encode(errors="backslashreplace")
            output = Output(file, "report", inputs, force, unread)
            if force and not _has_read_data(document):
                _refuse_to_force(output, content)
            output.write(content)
        except RowcallError as error:
            problems.append(str(error))
    return problems


def refuse_early(outputs: Sequence[Output], has_other_files: bool = False) -> None:
    """Before any work is done, refuse a name that cannot work, and a run that could write none of its files.

    A run that can write some goes on, since one file that cannot be written stops no other.
    """
    for output in outputs:
        storage.refuse_unsupported(output.location)
        if output.kind == "report":
            _format_of(output.location)
    problems = []
    for output in () if has_other_files else outputs:
        try:
            output.refuse_if_unsafe()
            return
        except RowcallError as error:
            problems.append(str(error))
    if problems:
        raise RowcallError("; ".join(problems[:3]))


def _has_read_data(document: Document) -> bool:
    if parts := document.get("suites") or document.get("tables"):
        return any(map(_has_read_data, parts))
    if document.get("command") == "compare":
        return document["source_rows"] is not None
    return not is_unread(document)


def _refuse_to_force(output: Output, content: bytes) -> None:
    """A mistyped command must not put a report of its error in place of someone's file."""
    output.refuse_if_unsafe(content)
    try:
        output.replace(force=False).refuse_if_unsafe(content)
    except RowcallError:
        name = redact_url(output.location)
        raise RowcallError(f"{name} is left as it is: --force applies only to a run that has read its data") from None


def render(document: Document, format: str) -> str:
    if format == "json":
        return dumps(document, 2) + "\n"
    module = import_module(f"rowcall.outputs.formats.{format}")
    return str(module.render(document) if format == "notebook" else module.render(page_of(document)))


def notebook_html(document: Document) -> str:
    """The report as a part of another page, whose styles it leaves alone."""
    from rowcall.outputs.formats import html

    page = page_of(document)
    return html.fragment(html.header(page), *map(html.section, page.sections))


def _format_of(file: str) -> str:
    if "{suite}" in file:
        raise SuiteError(f"cannot write {file}: one report holds every suite, so {{suite}} is only for row files")
    ending = os.path.splitext(file)[1].lower()
    if ending not in FORMATS:
        known = listing((each for each in FORMATS if each != ".htm"), "or")
        raise SuiteError(f"cannot write {file}: a report's name ends in {known}")
    return FORMATS[ending]
