"""A source as a file that others will read may give it: with variables in place of its credentials."""

import os

from rowcall.base.secrets import HIDDEN, redact_url
from rowcall.sources import storage
from rowcall.sources.source import Source
from rowcall.sources.vendors import database_file, vendor_of

PASSWORD_VARIABLE = "ROWCALL_PASSWORD"
_LOCATION_VARIABLE = "ROWCALL_SOURCE"


def portable(source: Source, folder: str) -> Source | None:
    """The source as the suite's file gives it: no credentials, and a path relative to `folder`. A frame has no path."""
    if source.connection:
        return source.as_written()
    if source.password:
        source = source.replace(password=f"${{{PASSWORD_VARIABLE}}}")
    location = source.url or source.path or ""
    if (hidden := redact_url(location)) != location:
        has_only_password = source.url and hidden.count(HIDDEN) == 1 and f":{HIDDEN}@" in hidden
        with_variable = (
            hidden.replace(HIDDEN, f"${{{PASSWORD_VARIABLE}}}") if has_only_password else f"${{{_LOCATION_VARIABLE}}}"
        )
        return source.replace(url=with_variable) if source.url else source.replace(path=with_variable)
    if source.path and storage.is_local(source.path) and "://" not in source.path and not os.path.isabs(source.path):
        source = source.replace(path=_relative_to(folder, source.path))
    elif source.url and (file := database_file(source.url)) and not os.path.isabs(file):
        source = source.replace(url=f"{vendor_of(source.url).name}:///{_relative_to(folder, file)}")
    return source if source.replace(frame=None, folder="") != Source() else None


def _relative_to(folder: str, path: str) -> str:
    if not folder:
        return path
    return os.path.relpath(path, os.path.realpath(folder)) if "://" not in folder else os.path.abspath(path)


def variables_in(source: Source | None) -> list[str]:
    """The variables that `portable` has put in a source."""
    return [name for name in (PASSWORD_VARIABLE, _LOCATION_VARIABLE) if source and f"${{{name}}}" in repr(vars(source))]


def with_variables(text: str, source: Source | None) -> str:
    """Written YAML escapes every `${`. This undoes that for the source's variables."""
    for name in variables_in(source):
        text = text.replace(f"$${{{name}}}", f"${{{name}}}", 1)
    return text
