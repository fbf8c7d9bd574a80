"""The errors that users see: a message in plain words, never a traceback."""

import importlib
from typing import Any

from rowcall.base.secrets import redact


class RowcallError(Exception):
    """Something could not be checked or written. The other errors extend it. Its message holds no credential."""

    def __init__(self, message: str) -> None:
        # Give a location as `redact_url` shows it, and clean a library's words with `redact` and the source's secrets.
        super().__init__(redact(message))


class SuiteError(RowcallError, ValueError):
    """A suite, a check or an option is wrong. `key` is the part to point at, where there is one."""

    def __init__(self, message: str, key: object = None) -> None:
        super().__init__(message)
        self.key = key


class SourceError(RowcallError):
    """A source cannot be read at all."""


class MissingData(SourceError):
    """Nothing is stored where a source points."""


class EngineError(RowcallError):
    """The engine or server failed for a reason that no check causes, such as a timeout. It ends the run at once."""


class CheckError(RowcallError):
    """One check cannot run. The others still do."""


class CopyRefused(CheckError):
    """The answer needs a copy of a database's rows, which the run does not allow."""

    def __init__(self, message: str, limit: str = "") -> None:
        """`limit` says what forbids the copy, for a caller that words the need itself."""
        super().__init__(message)
        self.limit = limit


class QueryError(CheckError):
    """The engine refused a query, for a reason that a check can cause. The message may quote the data."""


class OutOfMemory(QueryError):
    """A query needed more memory than the engine has. A smaller one may succeed."""


def require(module: str, extra: str) -> Any:
    """Import a library that an extra installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RowcallError(f"this needs {module}. In rowcall's folder, run: pip install '.[{extra}]'") from error
