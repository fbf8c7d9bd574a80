"""Masks the values of private columns, and values that look like personal data."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from rowcall.base.errors import CheckError
from rowcall.base.record import Record
from rowcall.base.values import named_if_infinite
from rowcall.plan import functions as fn
from rowcall.plan.column import Column
from rowcall.plan.examples import Examples
from rowcall.plan.expr import Expr
from rowcall.plan.steps import Steps, ask
from rowcall.plan.table import Table

PRIVATE = "<private>"

_SAMPLE = 100
_PERSONAL_SHARE = 0.3
_PERSONAL = {
    "email": r"(?<![^\s@<(,;:\"'])[^\s@<(,;:\"']{1,64}@[^\s@]{1,255}\.[^\W\d]{2,}",
    "social security number": r"(?<![\w-])\d{3}[- ]\d\d[- ]\d{4}(?![\w-])",
    "phone number": r"(?<![\w.+-])(\+\d(?:[ ().-]{0,2}\d){7,14}|(1[ .-])?(\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}"
    r"|\(?0\d{1,4}\)?[ /-]\d{3,4}[ -]?\d{3,5}|0\d([ .]\d\d){4})(?![\w-])",
}
_CARD = r"(?<![\w.-])[2-6]\d{3}([ -]?)(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5})(?![\w-])"
_NUMBER = r"(?!(19|20)\d\d$|\d\d?$)[-+$€£]?\d[\d,]*(\.\d+)?"  # a year or a small number may be a real name
_DATE = r"\d{1,4}[-./]\d\d?[-./]\d{1,4}([ T]\d\d?:.*)?"
_NAMES = {
    "email": r"e_?mail(_?addr(ess)?)?",
    "phone number": r"(tele|cell|mobile)?phone|tel|mobile|fax|msisdn",
    "card number": r"(credit|debit)_?card|(card|cc)(?=_?n)|pan",
    "social security number": r"ssn|social_?security",
}


class Privacy(Record):
    private: tuple[str, ...] = ()
    no_values: bool = False
    show_values: bool = False


class Masker:
    """Applies a `Privacy` to one table's columns."""

    def __init__(self, privacy: Privacy, table: Table, *others: Table) -> None:
        """If a private name matches no column of any table, it may be misspelt, so every column is private."""
        self.privacy, self.table = privacy, table
        self._private: list[Expr] = []
        self.unmatched = []
        self.known: set[str] = set()  # paths that a schema names, which are therefore not values
        for name in () if privacy.no_values else privacy.private:
            matches = {each: find_column(each, name) for each in (table, *others)}
            if all(match is None for match in matches.values()):
                self.unmatched.append(name)
            elif (mine := matches[table]) is not None:
                self._private.append(mine)
        # Among several files, one that lost its header has its private values under other names.
        several = bool(self._private) and table.is_text and len(table.origin.data_files) > 1
        self._is_mixed = several and look_like_values(table.names)
        self.hides_all = privacy.no_values or bool(self.unmatched) or self._is_mixed

    @property
    def notes(self) -> list[str]:
        causes = [f'private column "{name}" is not in the data' for name in self.unmatched]
        return [
            f"{cause}, so no values are shown" for cause in causes + ["a file seems to have no header"] * self._is_mixed
        ]

    def is_private(self, column: Column) -> bool:
        """Whether it is a private column, lies inside one, or holds one."""
        return self.hides_all or any(
            each in column.stored.walk() or column.stored in each.walk() for each in self._private
        )

    def personal(self, columns: Sequence[Column]) -> Steps[list[str | None]]:
        """What kind of personal data each column looks like, going by its name and its first values."""
        found = [personal_type_of(column) for column in columns]
        to_sample = [i for i, column in enumerate(columns) if not found[i] and column.stored.type.kind == "text"]
        samples = yield from ask(*(self._sample(columns[i]) for i in to_sample))
        for i, sample in zip(to_sample, samples, strict=True):
            found[i] = looks_personal(columns[i], [value for (value,) in sample])
        return found

    def filters(self, columns: Sequence[Column]) -> Steps[list[Callable[[Any], Any]]]:
        """For each column, the function that masks its values as far as is needed."""
        public = [column for column in columns if not self.is_private(column)]
        if self.privacy.show_values:
            return [named_if_infinite if column in public else _hidden for column in columns]
        personal = dict(zip(public, (yield from self.personal(public)), strict=True))
        return [_hidden if c not in personal else masked if personal[c] else masked_if_personal for c in columns]

    def _sample(self, column: Column) -> Examples:
        where = ~column.stored.is_null()
        return Examples((column.stored,), _SAMPLE, where=where, each=column.each, table=self.table)


def looks_personal(column: Column, values: Sequence[object]) -> str | None:
    """What kind of personal data a column is, going by its name and some of its values."""
    labels = [personal_type(value) for value in values[:_SAMPLE]]
    common = max(filter(None, labels), key=labels.count, default=None)
    return personal_type_of(column) or (
        common if common and labels.count(common) >= _PERSONAL_SHARE * len(labels) else None
    )


def look_like_values(names: Sequence[str]) -> bool:
    """Whether a header holds personal data, an amount or a date. A table with a column for each date has several."""
    dates = sum(bool(re.fullmatch(_DATE, name.strip())) for name in names)
    return 0 < dates < 3 or any(personal_type(name) or re.fullmatch(_NUMBER, name.strip()) for name in names)


def personal_type(value: object) -> str | None:
    """What kind of personal data a value is, or holds."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        return None
    if not may_be_personal(text := str(value)[:10_000]):
        return None
    if any(_passes_luhn(re.sub(r"\D", "", card[0])) for card in re.finditer(_CARD, text)):
        return "card number"
    return next((label for label, pattern in _PERSONAL.items() if re.search(pattern, text)), None)


def may_be_personal(text: str) -> bool:
    """A quick test that rules most text out."""
    return "@" in text or re.search(r"\d(?:[ ()./-]{0,2}\d){6}", text) is not None


def could_be_personal(text: Expr) -> Expr:
    """True wherever `personal_type` finds something, and seldom elsewhere. DuckDB's patterns cannot look around."""
    numbers = "|".join([_CARD, *(pattern for label, pattern in _PERSONAL.items() if label != "email")])
    numbers = numbers.replace("(?<![", "(?:^|[^").replace("(?![", "(?:$|[^").replace(r"\1", "[ -]?")
    return fn.fits(text, rf"(?s).*(?:[^\s@]@[^\s@]+\.\p{{L}}{{2}}|{numbers}).*")


def masked(value: Any) -> Any:
    """The value's shape, with a star for each letter and digit."""
    return _inside(value, lambda leaf, _: re.sub(r"[^\W_]", "*", str(leaf)))


def masked_if_personal(value: Any) -> Any:
    def shown(leaf: Any, key: str) -> Any:
        return masked(leaf) if personal_type(leaf) or personal_type_by_name(key) else named_if_infinite(leaf)

    return _inside(value, shown)


def _inside(value: Any, change: Callable[[Any, str], Any], key: str = "") -> Any:
    if isinstance(value, Mapping):
        return {masked_if_personal(name): _inside(item, change, str(name)) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_inside(item, change, key) for item in value]
    return value if value is None or isinstance(value, bool) else change(value, key)


def _hidden(value: Any) -> Any:
    return None if value is None else PRIVATE


def find_column(table: Table, name: str) -> Expr | None:
    """The stored value of the column or field with that name, if the table has it."""
    with suppress(CheckError):
        return table.column(name).stored
    return None


def personal_type_of(column: Column) -> str | None:
    can_be_personal = column.stored.type.kind in ("text", "integer", "decimal", "list")
    return personal_type_by_name(column.name) if can_be_personal else None


def personal_type_by_name(name: str) -> str | None:
    """What kind of personal data a column of this name holds."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).lower().strip("_")
    ending = r"(_?(number|num|no|nr))?s?_?\d?"
    return next((label for label, word in _NAMES.items() if re.search(f"(^|_)({word}){ending}$", words)), None)


def _passes_luhn(digits: Iterable[str]) -> bool:
    return sum(sum(divmod(int(d) * (1 + i % 2), 10)) for i, d in enumerate(reversed(list(digits)))) % 10 == 0
