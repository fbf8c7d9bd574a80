"""Writes a suite that passes on a table, and is likely to pass on the next batch of it."""

from typing import Literal, Unpack

from rowcall.base.keywords import keyword_options
from rowcall.base.options import build, convert
from rowcall.jobs.options import CommonOptions, Options
from rowcall.jobs.profile import inputs_of, name_of
from rowcall.jobs.profile.table import Survey, open_source, survey
from rowcall.jobs.result import report_writer
from rowcall.jobs.suggest.candidate import Candidate
from rowcall.jobs.suggest.columns import column_rules
from rowcall.jobs.suggest.declared import with_declared
from rowcall.jobs.suggest.deequ import constraints
from rowcall.jobs.suggest.result import Suggestion, group_key
from rowcall.jobs.suggest.table import order_rules, table_rules
from rowcall.jobs.suggest.trial import split_by_outcome, unreliable_rules
from rowcall.kinds.core.run import Run
from rowcall.plan import steps
from rowcall.sources.source import Source
from rowcall.suite.suite import Suite

Rules = Literal["rowcall", "deequ"]

_EVERY_COLUMN = "<every column>"
_ORDER = ("schema", "rows", "lines", "key", "duplicates", "complete", "first gap", "whole", "sign")


@keyword_options
def suggest(data: object, *, rules: Rules = "rowcall", **options: Unpack[CommonOptions]) -> Suggestion:
    """Suggest a suite for a source or a frame. `rules` chooses rowcall's own rules, or Deequ's default ones."""
    settings = Options.from_keywords(options)
    with_reports = report_writer(options, inputs_of(settings.source(data)))
    rules = convert(rules, Rules, "rules")
    with open_source(data, settings) as run:
        # Partition columns get no checks: a daily job names dt=2026-03-01 in its path, and then has no such column.
        partition_columns = {run.table.names[index] for index in run.table.folders}
        found = survey(run, relations=rules == "rowcall")
        unnamed = {each.column.name for each in found.profiled if each.profile.renamed}  # their names may be values
        renamed = {each.profile.name for each in found.profiled if each.profile.renamed}
        found = _without(found, partition_columns | renamed)
        candidates = _own_rules(run, found) if rules == "rowcall" else _deequ_rules(run, found)
        candidates, _ = split_by_outcome(run, candidates)
        candidates = with_declared(run, found, candidates) if rules == "rowcall" else candidates
        source = run.source.over(build(Source, _detected_options(run, partition_columns | unnamed)))
        source = source.replace(version=None, as_of=None)  # or the suite would check that version for ever
    privacy = run.masker.privacy
    private = privacy.private
    if run.masker.hides_all:  # a name that matches no column makes every column private
        private = tuple(name for name in run.table.names if name not in unnamed) + (_EVERY_COLUMN,) * bool(unnamed)
    candidates = _in_file_order(candidates) or [Candidate("rows", "row_count", {"at_least": 0}, "no rule applies")]
    suite = Suite(name_of(source), source, tuple(each.check for each in candidates), private=private)
    return with_reports(Suggestion(suite, candidates, found.rows, rules, run.table.is_text, inputs=inputs_of(source)))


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


def _own_rules(run: Run, found: Survey) -> list[Candidate]:
    unreliable = unreliable_rules(run, found)
    of_columns = [
        each.as_warning("a trial on the later rows failed") if each.key in unreliable else each
        for each in steps.run(run.table, lambda: column_rules(found))
        if not (each.warns and each.key in unreliable)
    ]
    candidates = [*table_rules(found, run.table.defects()), *of_columns, *order_rules(found)]
    return sorted(candidates, key=lambda each: _ORDER.index(each.rule) if each.rule in _ORDER else len(_ORDER))


def _deequ_rules(run: Run, found: Survey) -> list[Candidate]:
    lines = [each for each in table_rules(found, run.table.defects()) if each.rule == "lines"]
    return [*(constraint.candidate for constraint in constraints(run, found)), *lines]


def _in_file_order(candidates: list[Candidate]) -> list[Candidate]:
    """Put candidates that differ only in their column side by side, since the file lists them as one item."""
    order: dict[str, int] = {}
    return sorted(candidates, key=lambda each: order.setdefault(group_key(each), len(order)))
