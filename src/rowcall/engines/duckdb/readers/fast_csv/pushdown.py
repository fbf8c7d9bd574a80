"""Computes a run's aggregates over the blocks of a CSV table, with as little of its text as they allow."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from operator import attrgetter
from typing import Any

from rowcall.engines.duckdb.dialect import DIALECT
from rowcall.engines.duckdb.readers.fast_csv import blocks, convert, odd_values
from rowcall.engines.duckdb.readers.fast_csv.block_table import BlockTable, Field
from rowcall.engines.duckdb.shortcuts.selection import counts_by_column, from_value_counts
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Count, Scalar
from rowcall.plan.expr import FALSE, Expr
from rowcall.plan.planner import Outcomes, batches, compute, isolating
from rowcall.plan.query import parts_of
from rowcall.plan.row_filters import is_of_one_row
from rowcall.plan.sample import Sample
from rowcall.plan.shortcuts import Shortcut
from rowcall.plan.subqueries import STORED
from rowcall.plan.table import Table
from rowcall.plan.types import BIGINT
from rowcall.sources.text.csv.file import DelimitedFile
from rowcall.sources.text.functions import is_among
from rowcall.sources.text.type_inference import guesses
from rowcall.sources.text.type_inference.column_options import ERROR_CELLS, NULL_MARKERS, NULL_WORDS
from rowcall.sources.text.type_inference.conversion import Conversion
from rowcall.sources.text.type_inference.inference import TextTypeInference
from rowcall.sources.text.type_inference.numbers import NAN
from rowcall.sources.text.type_inference.value_classes import is_marker_or_error

_MOST_COUNTED = 16  # columns
_LEAST_SHARE, _MOST_SHARE = 0.01, 0.7  # of the lines, when a sample is drawn from only some

_MARKERS = (*NULL_MARKERS, *ERROR_CELLS)
# These words still count with spaces around them, so a field that starts with a space may be one too.
_WORDS = (" ", *filter(None, NULL_WORDS), *NAN)


class CsvState:
    """What this reader is told of a table, and what it learns from one call to the next."""

    def __init__(
        self, files: Sequence[DelimitedFile], samples: Mapping[int, Sequence[str]], inference: TextTypeInference
    ) -> None:
        self.files, self.samples, self.inference = files, samples, inference
        self.is_regular: bool | None = None  # None until all the lines, or an irregular one, have been seen
        self.text_only: set[int] = set()  # the columns that could not be converted or counted
        self.odd: dict[int, Conversion] = {}  # those with values that are not plain, and what was guessed for the rest
        self.verified: set[Field] = set()
        # An odd value mostly disproves a guess, and the run then starts again. These save it from reading again.
        self.held: dict[Field, list[Any]] = {}
        self.answers: Outcomes = {}

    @property
    def strays(self) -> set[int]:
        """The columns with odd values that their first rows gave no sign of."""
        return {column for column in self.odd if not guesses.contains_any(self.samples[column], NULL_WORDS)}


@Shortcut
def answer(csv: Table, asked: Sequence[Aggregate], state: CsvState) -> Outcomes:
    """Answers that equal those of DuckDB's parser. It declines a file whose lines are not regular."""
    keys = _keys(asked, state) if state.answers else {}
    found = {each: state.answers[key] for each, key in keys.items() if key in state.answers}
    while remaining := [each for each in asked if each not in found]:
        known = len(state.odd), len(state.text_only)
        try:
            found |= _attempt(csv, remaining, state)
        except convert.NotPlain as error:
            state.text_only.update(error.columns)
        except blocks.Irregular:
            state.is_regular = False
            return {}
        if known == (len(state.odd), len(state.text_only)):
            break
    if state.strays:
        lasting = [each for each, got in found.items() if not (each.is_sample or isinstance(got, Exception))]
        state.answers |= {key: found[each] for each, key in _keys(lasting, state).items()}
    return found


def _keys(asked: Sequence[Aggregate], state: CsvState) -> dict[Aggregate, Aggregate]:
    """Each in a form that lasts. Once a column has a type, checks test its values for null, and not its text."""
    same = {
        guesses.cast(text, guess).is_null(): text.is_null()
        for text, guess in state.inference.direct_conversions().items()
        if text.function is STORED and text.value not in state.odd and (text.value, guess.direct_cast) in state.verified
    }
    return {each: each.rewrite(lambda expr: expr.swap(same.get)) for each in asked}


def _attempt(csv: Table, asked: Sequence[Aggregate], state: CsvState) -> Outcomes:
    """The outcomes of those that read no column in which it newly finds an odd value."""
    share = _share_needed(asked) if state.is_regular else 1
    scaled = {each: each.replace(share=vars(each)["share"] / share) if share < 1 else each for each in asked}
    table = BlockTable(csv, state.files, share)
    table.odd, table.held = set(state.odd), dict(state.held if share == 1 else {})
    try:
        with closing(table):
            found = _answer(table, list(scaled.values()), state)
            held = dict(table.held)
    finally:
        new = table.odd - state.odd.keys()
        guessed = state.inference.direct_conversions()
        state.odd |= {text.value: guessed[text] for text in _columns(asked) if text.value in new}
    if share == 1 and state.strays:
        state.held |= held
    return {each: found[as_] for each, as_ in scaled.items() if as_ in found and not _reads(each, new)}


def _share_needed(asked: Sequence[Aggregate]) -> float:
    """The share of the lines that is enough for them. Only samples can do without some."""
    shares = [
        each.share if isinstance(each, Sample) and all(map(is_of_one_row, each.inputs())) else 1 for each in asked
    ]
    return max(_LEAST_SHARE, *shares) if max(shares) <= _MOST_SHARE else 1


def _answer(table: BlockTable, asked: Sequence[Aggregate], state: CsvState) -> Outcomes:
    # The counts of a column with few distinct values are worked out from how often each value occurs.
    by_column = counts_by_column(asked)
    of_words = by_column.keys() - state.inference.direct_conversions().keys()
    counted = [
        text for text in by_column if text in of_words and _is_worth_counting(table, text, by_column[text], state)
    ]
    del counted[_MOST_COUNTED:]
    from_counts = {each for text in counted for each in by_column[text]}
    rewritten = _rewrite(table, [each for each in asked if each not in from_counts], state)

    # The first pass reads every block, and keeps the columns that the other passes need.
    first, *others = batches([each for each in dict.fromkeys(rewritten.values()) if each.where != FALSE]) or [[]]
    if (counted or table.to_verify or others) and not (first and isinstance(first[0], Scalar)):
        first, others = [Count()], [first, *others]
    later = [each for batch in others for each in batch]
    strays = state.strays
    of_strays = [each for original, each in rewritten.items() if _reads(original, strays)]
    table.to_hold = [part.value for part in _columns([*later, *of_strays])]
    table.to_hold += [index for index, field in table.fields.items() if field.column in strays and of_strays]
    table.to_count = [text.value for text in counted]
    table.slow_to_read = table.needs_a_read(part.value for part in _columns([*first, *later]))
    to_verify = [table.fields[index] for index in table.to_verify]
    outcomes = compute(table, first)
    new = table.odd - state.odd.keys()
    rewritten = {original: each for original, each in rewritten.items() if not _reads(original, new)}
    outcomes |= compute(table, [each for each in rewritten.values() if each not in outcomes])
    table.raise_if_failed()
    if table.has_read_all:
        state.is_regular = True
        state.verified.update(to_verify if table.share == 1 else ())
    elif table.to_verify:  # the rewritten aggregates take for granted what has not been proved
        return {}

    found = {original: outcomes[each] for original, each in rewritten.items()}
    for text in counted:
        if counts := table.counts.get(text.value):
            pairs = DIALECT.string(json.dumps([{"k0": value, "n": n} for value, n in counts.items()]))
            rows = f"""(SELECT unnest(from_json({pairs}, '[{{"k0": "VARCHAR", "n": "BIGINT"}}]'), max_depth := 2))"""
            found |= isolating(partial(from_value_counts, table.engine, rows, text), by_column[text])
    return found


def _is_worth_counting(table: BlockTable, text: Expr, counts: Sequence[Aggregate], state: CsvState) -> bool:
    """Whether the column's first rows hold short words, each many times over."""
    if text.value not in table.fields or text.value in state.text_only or text.value in state.odd:
        return False
    if list(counts) == [Count(where=is_marker_or_error(text))]:  # `_rewrite` has a quicker answer to that
        return False
    sample = state.samples[text.value]
    return len(set(sample)) <= len(sample) // 2 and all(len(value.encode()) <= 8 for value in sample)


def _rewrite(table: BlockTable, asked: Sequence[Aggregate], state: CsvState) -> dict[Aggregate, Aggregate]:
    """The same aggregates, over converted values and lengths in place of text wherever those will do.

    A test for odd values becomes FALSE if a conversion would fail on them. That conversion goes into `to_verify`.
    """
    replacements: dict[Expr, Expr] = {}
    direct_conversions, parts = state.inference.direct_conversions(), set(_parts(asked))
    used = [text for text in sorted(_columns(asked), key=attrgetter("value")) if text.value in table.fields]
    to_verify: list[Expr] = []
    for text in used:
        marker_test, word_tests = is_marker_or_error(text), {is_among(text, NULL_WORDS), is_among(text, NAN)}
        conversion, absent = direct_conversions.get(text), tuple[str, ...]()
        if guess := state.odd.get(text.value):
            plain = table.add_column(text, guess.direct_cast or guess.type)
            every_test = {marker_test, *word_tests, guesses.violates(text, guess)}
            replacements |= odd_values.replacements(text, plain, parts & every_test, parts)
            continue
        if text.value in state.text_only:
            value, tests = None, set[Expr]()
        elif conversion and conversion.direct_cast and convert.can_convert(conversion):
            value = table.add_column(text, conversion.direct_cast)
            replacements[guesses.parsed(text, conversion.direct_cast)] = value
            tests = parts & {marker_test, *word_tests, guesses.violates(text, conversion)}
        else:
            value, tests = None, parts & {marker_test, *(() if conversion else word_tests)}
            absent = (_MARKERS if marker_test in tests else ()) + (_WORDS if tests & word_tests else ())
        length = table.add_column(text, convert.LENGTH.replace(absent=absent))
        converted = length if value is None else value
        replacements |= {fn.length(text): length.cast(BIGINT), text.is_null(): converted.is_null()}
        replacements |= dict.fromkeys(tests, FALSE)
        to_verify += [converted] if tests else []
    indexes = [part.value for part in parts_of(to_verify) if part.function is STORED]
    table.to_verify = [index for index in indexes if table.fields[index] not in state.verified]

    def replaced() -> list[Aggregate]:
        return [each.rewrite(lambda expr: expr.swap(replacements.get)) for each in asked]

    for text in set(_columns(replaced())).intersection(used):  # its text is read anyway, and shows the nulls too
        replacements.pop(text.is_null(), None)
    return dict(zip(asked, replaced(), strict=True))


def _reads(asked: Aggregate, columns: set[int]) -> bool:
    return bool(columns) and any(part.value in columns for part in _columns([asked]))


def _parts(asked: Sequence[Aggregate]) -> list[Expr]:
    return parts_of(expr for each in asked for expr in each.inputs())


def _columns(asked: Sequence[Aggregate]) -> list[Expr]:
    return [part for part in _parts(asked) if part.function is STORED]
