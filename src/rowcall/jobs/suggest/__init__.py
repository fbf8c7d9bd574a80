"""Writes a suite that passes on a table, and is likely to pass on the next batch of it."""

import re
from typing import Literal, Unpack

from rowcall.base.keywords import keyword_options
from rowcall.base.options import build, convert
from rowcall.base.period import Period, utc_now
from rowcall.jobs.options import CommonOptions, Options
from rowcall.jobs.profile import inputs_of, name_of
from rowcall.jobs.profile.table import Survey, open_source, survey
from rowcall.jobs.result import report_writer
from rowcall.jobs.suggest.candidate import Candidate
from rowcall.jobs.suggest.columns import column_rules
from rowcall.jobs.suggest.declared import declared_rules, with_declared
from rowcall.jobs.suggest.deequ import constraints
from rowcall.jobs.suggest.monitor import monitor_rule
from rowcall.jobs.suggest.result import Suggestion, group_key
from rowcall.jobs.suggest.table import order_rules, table_rules
from rowcall.jobs.suggest.trial import split_by_outcome, unreliable_rules
from rowcall.kinds.core.run import Run
from rowcall.plan import steps
from rowcall.sources.dated import Dates, newest_day, on_date
from rowcall.sources.source import Source
from rowcall.suite.suite import USUAL_HISTORY, Suite

Rules = Literal["rowcall", "deequ"]

_EVERY_COLUMN = "<every column>"
_ORDER = ("schema", "rows", "lines", "key", "duplicates", "complete", "whole", "sign")


@keyword_options
def suggest(data: object, *, rules: Rules = "rowcall", **options: Unpack[CommonOptions]) -> Suggestion:
    """Suggest a suite for a source or a frame. `rules` chooses rowcall's own rules, or Deequ's default ones."""
    settings = Options.from_keywords(options)
    with_reports = report_writer(options, inputs_of(settings.source(data)))
    rules = convert(rules, Rules, "rules")
    dates = _dates(settings.source(data))
    if rules == "rowcall":
        data, settings = _one_table(dates), settings.replace(reading=settings.reading.replace(date_column=None))
    with open_source(data, settings) as run:
        # Partition columns get no checks: a daily job names dt=2026-03-01 in its path, and then has no such column.
        partition_columns = {run.table.names[index] for index in run.table.folders}
        found = survey(run, relations=rules == "rowcall")
        unnamed = {each.column.name for each in found.profiled if each.profile.renamed}  # their names may be values
        renamed = {each.profile.name for each in found.profiled if each.profile.renamed}
        found, is_dated = _without(found, renamed), False
        if rules == "rowcall":
            candidates, keys = _own_rules(run, _without(found, partition_columns))
            monitor, is_dated = monitor_rule(run, found, dates, candidates, keys)
            candidates += monitor
        else:
            candidates, _ = split_by_outcome(run, _deequ_rules(run, _without(found, partition_columns)))
        source = run.source.over(build(Source, _detected_options(run, partition_columns | unnamed)))
        if dates.is_given:
            source = source.replace(path=dates.source.path, connection=dates.source.connection)
        source = source.replace(version=None, as_of=None)  # or the suite would check that version for ever
    privacy = run.masker.privacy
    private = privacy.private
    if run.masker.hides_all:  # a name that matches no column makes every column private
        private = tuple(name for name in run.table.names if name not in unnamed) + (_EVERY_COLUMN,) * bool(unnamed)
    candidates = _in_file_order(candidates) or [Candidate("rows", "row_count", {"at_least": 0}, "no rule applies")]
    suite = Suite(_name_of(source), source, tuple(each.check for each in candidates), private=private)
    # A project has a history already, and a frame has no name that could tell its history from another's.
    if is_dated and (source.path or source.url or source.table) and not source.connection:
        suite = suite.replace(history=USUAL_HISTORY)
    return with_reports(Suggestion(suite, candidates, found.rows, rules, run.table.is_text, inputs=inputs_of(source)))


def _dates(source: Source) -> Dates:
    """For a path with `{date}` in it, the newest day that has ended and has files, or else today."""
    today = Period.parse(utc_now().date())
    newest = newest_day(source, today) or newest_day(source, Period(today.end))
    return Dates(newest or today, bool(newest), None, source)


def _one_table(dates: Dates) -> Source:
    """What the laws are learnt from. A `date_column` goes to `monitor`, so that the other checks see every row."""
    source = on_date(dates.source, dates.period) if dates.is_given else dates.source
    return source.replace(date_column=None)


def _name_of(source: Source) -> str:
    """The suite of `orders/{date}.csv` is named `orders`."""
    return name_of(source.replace(path=source.path and re.sub(r"\{date(:[^{}]*)?\}", "*", source.path)))


def _without(found: Survey, columns: set[str]) -> Survey:
    profiled = [each for each in found.profiled if each.profile.name not in columns]
    return found.replace(profiled=profiled, keys=found.keys and [key for key in found.keys if columns.isdisjoint(key)])


def _detected_options(run: Run, left_out: set[str]) -> dict[str, object]:
    """The source options that were detected, so that later runs read the data the same way."""
    return {
        option: {name: each for name, each in value.items() if name not in left_out}
        if isinstance(value, dict)
        else value
        for option, value in run.table.findings().items()
        if not (isinstance(value, dict) and value.keys() <= left_out)
    }


def _own_rules(run: Run, found: Survey) -> tuple[list[Candidate], set[str]]:
    """The laws that hold, and the columns that are keys."""
    declared, of_table = declared_rules(run, found), list(table_rules(found, run.table.defects()))
    known = [*declared, *(each for each in of_table if each.kind == "primary_key")]
    keys = {name for each in known for name in each.options.get("columns", ())}
    unreliable = unreliable_rules(run, found, keys)
    of_columns = [
        each.as_warning("a trial on the later rows failed") if each.key in unreliable else each
        for each in steps.run(run.table, lambda: column_rules(found, keys))
        if not (each.warns and each.key in unreliable)
    ]
    primary = {name for each in of_table if each.kind == "primary_key" for name in each.options["columns"]}
    of_columns = [each for each in of_columns if not (each.rule == "complete" and each.options["column"] in primary)]
    candidates = [*of_table, *of_columns, *order_rules(found, keys)]
    candidates.sort(key=lambda each: _ORDER.index(each.rule) if each.rule in _ORDER else len(_ORDER))
    return with_declared(declared, split_by_outcome(run, candidates)[0]), keys


def _deequ_rules(run: Run, found: Survey) -> list[Candidate]:
    lines = [each for each in table_rules(found, run.table.defects()) if each.rule == "lines"]
    return [*(constraint.candidate for constraint in constraints(run, found)), *lines]


def _in_file_order(candidates: list[Candidate]) -> list[Candidate]:
    """Put candidates that differ only in their column side by side, since the file lists them as one item."""
    order: dict[str, int] = {}
    return sorted(candidates, key=lambda each: order.setdefault(group_key(each), len(order)))
