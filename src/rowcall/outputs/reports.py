"""Reports. A document's `command` names the module of `pages` that lays it out, and a file's ending its format."""

import os
from collections.abc import Iterable, Sequence
from importlib import import_module

from rowcall.base.documents import Document, dumps
from rowcall.base.errors import RowcallError, SuiteError
from rowcall.base.words import listing
from rowcall.outputs.inputs import refuse_input
from rowcall.outputs.pages import page_of
from rowcall.sources import storage

FORMATS = {
    ".html": "html", ".htm": "html", ".ipynb": "notebook", ".md": "markdown", ".json": "json", ".csv": "spreadsheet",
    ".xml": "junit",
}  # fmt: skip


def write_reports(document: Document, files: Sequence[str], inputs: Sequence[str]) -> list[str]:
    """Write each file that can be written, and say what kept the others."""
    problems = []
    for file in dict.fromkeys(files):
        try:
            content = render(document, _format_of(file)).encode(errors="backslashreplace")
            refuse_input(file, inputs)
            with storage.writing(file) as draft, open(draft, "wb") as stream:
                stream.write(content)
        except RowcallError as error:
            problems.append(str(error))
    return problems


def refuse_unknown_formats(files: Iterable[str]) -> None:
    for file in files:
        _format_of(file)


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
    ending = os.path.splitext(file)[1].lower()
    if ending not in FORMATS:
        known = listing((each for each in FORMATS if each != ".htm"), "or")
        raise SuiteError(f"cannot write {file}: a report's name ends in {known}")
    return FORMATS[ending]
