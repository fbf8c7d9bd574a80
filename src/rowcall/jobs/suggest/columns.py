"""The checks that each column's own profile suggests."""

from collections.abc import Iterator

from rowcall.jobs.profile.column import ColumnProfile
from rowcall.jobs.profile.relationships import ProfiledColumn
from rowcall.jobs.profile.table import Survey
from rowcall.jobs.suggest.candidate import Candidate, share_below
from rowcall.jobs.suggest.numbers import is_key, is_time_related, number_rules
from rowcall.jobs.suggest.text import text_rules
from rowcall.plan.steps import Steps, together

_ENOUGH_VALUES = 8
_ENOUGH_ROWS, _ENOUGH_BESIDE_NULLS = 100, 2000  # to take a column with no nulls for a required one


def column_rules(survey: Survey, keys: set[str]) -> Steps[list[Candidate]]:
    """`keys` are the columns that are known to identify rows, here or in another table."""
    has_nulls = any(column.missing for column in survey.columns)
    has_calendar = sum(map(is_time_related, survey.columns)) > 1
    in_keys = {name for key in survey.keys or () for name in key}
    found = yield from together(_rules(each, has_nulls, has_calendar, in_keys, keys) for each in survey.profiled)
    return [candidate for candidates in found for candidate in candidates]


def _rules(
    profiled: ProfiledColumn, has_nulls: bool, has_calendar: bool, in_keys: set[str], keys: set[str]
) -> Steps[list[Candidate]]:
    profile = profiled.profile
    found = list(_inferred_type(profile)) if profile.present else []
    if profile.present >= _ENOUGH_VALUES:
        if profile.is_text:
            found += yield from text_rules(profiled, profile.name in in_keys)
        elif profile.type.is_number and not (profile.hidden or profile.name in keys or is_key(profile.name)):
            found += number_rules(profiled, has_calendar)
    if profile.missing > profile.present or profile.in_list:  # the next batch may have no value to test
        found = [each._replace(options={**each.options, "allow_empty": True}) for each in found]
    return [*_completeness(profile, has_nulls), *found]


def _completeness(profile: ColumnProfile, has_nulls: bool) -> Iterator[Candidate]:
    """A column with no nulls may just have been lucky, if the rows are few or other columns have nulls."""
    if profile.present and not profile.missing:
        options = {"column": profile.name, "allow_empty": profile.in_list or None}
        found = Candidate("complete", "not_null", options, "never missing")
        is_sure = profile.rows >= (_ENOUGH_BESIDE_NULLS if has_nulls else _ENOUGH_ROWS)
        yield found if is_sure else found.as_warning("that may be chance")


def _inferred_type(profile: ColumnProfile) -> Iterator[Candidate]:
    """A `has_type` check for text that parses as another type. The schema check covers the other columns."""
    inferred = profile.inferred_type
    if inferred != profile.type and inferred.kind != "time":
        share = 1 - profile.strays.rows / profile.present
        type = "number" if inferred.is_number else inferred.kind
        mostly = None if share == 1 else share_below(share, profile.present, 0.02)
        if mostly != 0:
            options = {"column": profile.name, "type": type, "mostly": mostly}
            yield Candidate("type", "has_type", options, f"text that reads as {type}s")
