"""Removes secrets from a suite's result, and also column names and keys that are really private values."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rowcall.base.secrets import redact
from rowcall.jobs.result import Result
from rowcall.kinds.core.check import Check
from rowcall.kinds.core.evaluate import CheckResult
from rowcall.kinds.core.privacy import Masker
from rowcall.kinds.core.private_names import NameMasker, map_strings, may_hide_names, without_folder_values, words_in
from rowcall.kinds.core.run import Run


def without_private_names(result: Result, run: Run, checks: Sequence[Check]) -> Result:
    """Names that the suite's `checks` mention are kept, since they did not come from the data."""
    privacy = run.masker.privacy
    others = (table for source, table in run.engine.tables.items() if source != run.source)
    maskers = [run.masker, *(Masker(privacy, table, run.table) for table in others)]
    if any(map(may_hide_names, maskers)):
        typed = [text for c in checks for text in (*c.kind.column_names, *c.by, c.where or "", c.kind.subject)]
        names = NameMasker(*maskers, known=words_in([*typed, *privacy.private, *run.masker.known]))
        if (changed := _map_text(result, names.within)).checks + changed.metrics != result.checks + result.metrics:
            changed = changed.replace(notes=(*changed.notes, *names.notes))
        result = changed
    return _map_text(
        result, partial(map_strings, text=partial(without_folder_values, privacy=privacy, typed=result.source))
    )


def without_secrets(result: Result, secrets: Sequence[str]) -> Result:
    """For a suite whose variables put a secret where text is shown."""
    if not secrets:
        return result
    clean = partial(map_strings, text=partial(redact, secrets=secrets))
    return _map_text(result, clean, "expected").replace(source=clean(result.source))


def _map_text(result: Result, change: Callable[[Any], Any], *more: str) -> Result:
    def each(check: CheckResult) -> CheckResult:
        keys = ("message", "columns", "examples", "details", *more)
        changes = {key: new for key in keys if (new := change(getattr(check, key))) != getattr(check, key)}
        return check.replace(**changes) if changes else check

    checks, metrics = tuple(map(each, result.checks)), tuple(map(each, result.metrics))
    texts = {key: change(getattr(result, key)) for key in ("message", "notes", "version_notes")}
    return result.replace(checks=checks, metrics=metrics, **texts)
