"""Renders the team's pages, and writes them into a folder. Each page needs no other file."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256

from markupsafe import Markup

from rowcall.base.errors import RowcallError
from rowcall.outputs.cell_text import as_text
from rowcall.outputs.files import Output
from rowcall.outputs.formats import html
from rowcall.outputs.formats.tags import tag
from rowcall.outputs.page import Page
from rowcall.sources import storage
from rowcall.sources.working_copies import for_each

# `recognise` knows a page by its first lines. They hold its name, so a copy that a user keeps is not taken for ours.
_PAGE = Markup("""<!doctype html>
<html lang="en" data-rowcall-page="{name}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src '{hash}'">
<title>{title}</title>
{styles}
</head>
<body>
<main class="rowcall rc-team">
{body}
<footer>Made by rowcall</footer>
</main>
<script>{script}</script>
</body>
</html>
""")


def render(page: Page, name: str) -> bytes:
    """`name` is the page's path from the top of the folder."""
    script = html.asset("team.js")
    back = [tag("nav", tag("a", "← All tables", href="../index.html"))] * ("/" in name)
    sections = [html.section(section) for section in page.sections if section.blocks]
    header = html.header(page._replace(facts={label: value for label, value in page.facts.items() if value}))
    return _PAGE.format(
        name=storage.file_name(name),
        hash=f"sha256-{b64encode(sha256(script.encode()).digest()).decode()}",
        title=as_text(page.title),
        styles=tag("style", *map(html.asset, ("page.css", "report.css", "team.css"))),
        body=Markup("\n").join([*back, header, *sections]),
        script=script,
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
