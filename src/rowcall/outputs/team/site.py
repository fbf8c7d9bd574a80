"""Renders the team's pages, and writes them into a folder. Each page needs no other file."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256

from markupsafe import Markup

from rowcall.base.errors import RowcallError
from rowcall.outputs.files import Output
from rowcall.outputs.formats import html
from rowcall.outputs.formats.tags import tag
from rowcall.outputs.page import Page
from rowcall.sources import storage
from rowcall.sources.working_copies import for_each


def render(page: Page, name: str) -> bytes:
    """`name` is the page's path from the top of the folder."""
    script = html.asset("team.js")
    back = [tag("nav", tag("a", "← All tables", href="../index.html"))] * ("/" in name)
    sections = [html.section(section) for section in page.sections if section.blocks]
    header = html.header(page._replace(facts={label: value for label, value in page.facts.items() if value}))
    return html.whole_page(
        page.title,
        tag("style", *map(html.asset, ("page.css", "report.css", "team.css"))),
        [*back, header, *sections],
        # `recognise` knows a page by its first lines. They hold its name, so a user's copy is not taken for ours.
        attributes=Markup(' data-rowcall-page="{}"').format(storage.file_name(name)),
        policy=Markup("; script-src 'sha256-{}'").format(b64encode(sha256(script.encode()).digest()).decode()),
        classes="rowcall rc-team",
        script=tag("script", script) + "\n",
    ).encode(errors="backslashreplace")


def write(folder: str, pages: Mapping[str, bytes], inputs: Sequence[str], force: bool) -> str:
    """Write every page, or none if one would replace a user's file. Returns where the first page is.

    The first page is written after the pages that it links to, and outdated pages are removed after that.
    """
    if not folder or storage.file_name(folder).lower().endswith((".html", ".htm")):
        raise RowcallError('the pages need a folder, such as "site". The first of them is named index.html')
    folder, is_remote = folder.rstrip("/"), not storage.is_local(folder)
    # Comparing a file with the inputs lists the whole history, so that is done once, and not for each page.
    Output(f"{folder}/tables/index.html", "page", inputs, force=True).refuse_if_unsafe()
    outputs = [(Output(f"{folder}/{name}", "page", force=force), content) for name, content in pages.items()]
    for_each(lambda each: each[0].refuse_if_unsafe(each[1]), outputs, is_remote)
    *tables, (first, content) = sorted(outputs, key=lambda each: each[0].location == f"{folder}/index.html")
    for_each(lambda each: each[0].write(each[1]), tables, is_remote)
    first.write(content)
    if not folder.lower().startswith(("http://", "https://")):  # a web server cannot be listed
        # Where case is ignored, a page that was just written may be listed under its former name.
        names = {storage.file_name(name).casefold() for name in pages if "/" in name}
        for file in storage.find(f"{folder}/tables"):
            *_, parent, name = file.path.split("/")
            if parent == "tables" and name.endswith(".html") and name.casefold() not in names:
                Output(file.path, "page").remove_stale()
    return first.location
