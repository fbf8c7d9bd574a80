"""Finds the segments in which failing rows gather: on samples first, and then with exact counts.

It takes one scan for the samples. Only if they show a segment does it take another, of just that segment's columns.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from functools import reduce
from itertools import chain, combinations
from math import log
from operator import add
from typing import Any, NamedTuple

from rowcall.base.documents import Document
from rowcall.plan import functions as fn
from rowcall.plan.expr import FALSE, Expr
from rowcall.plan.steps import Steps, ask, ask_groups, together
from rowcall.plan.value_counts import Top
from rowcall.segments.conditions import MOST_CATEGORIES, Condition, Term
from rowcall.segments.likelihood import SIMPLICITY, separation
from rowcall.segments.rows import IsPersonal, Rows, SampledRows, rows_where
from rowcall.segments.search import LEAST_FAILED, LEAST_SHARE, MOST_TERMS, Choice, Search

LEAST_FAILURES = 20  # fewer failing rows than this are quicker to look at than to explain
MOST_SEARCHES = 12  # in one run

_BACKGROUND = 1500  # sampled rows, which all the searches share
_FAILING = 400  # sampled failing rows, which the searches divide among them
_LEAST_FAILING = 100  # for each search. A rule is tested again only on the rows that were drawn for it
_CLUSTERED_ROWS = 1_000_000  # above this, the samples may come from some parts of the table only
_MOST_CHOICES = 10  # for one segment, so that the flags of three segments fit in a 32-bit integer


class Failures(NamedTuple):
    """The `failing` rows among some rows. They may be read from another table, with the same names in `columns`.

    `passes` is true for a row that was tested and passed. If a row cannot tell that by itself, it is None, and the
    failing rows are set against all the rows that are not known to fail. Segments do not use the `excluded` columns.
    """

    failing: Rows
    passes: Expr | None = None
    skipped: Expr = FALSE
    excluded: Collection[str] = ()
    copies: float = 1.0  # see `Search`


class Segment(NamedTuple):
    condition: Condition
    rows: int
    failed: int

    def to_dict(self, no_values: bool = False) -> Document:
        return self.condition.to_dict(no_values) | {"rows": self.rows, "failed": self.failed}


class _Counts(NamedTuple):
    rows: int = 0
    failed: int = 0
    tested: int = 0


def find_segments(rows: Rows, searches: Sequence[Failures], is_personal: IsPersonal) -> Steps[list[list[Segment]]]:
    """Up to three segments for each search, the most telling first."""
    if not (rows.columns and searches):
        return [[] for _ in searches]
    flags = [each.passes for each in searches if each.passes is not None]
    wanted = max(_LEAST_FAILING, _FAILING // len(searches))
    is_local = not (rows.table.slow_to_read or rows.table.engine.distributed or rows.table.origin.server)
    clustered = is_local and rows.size > _CLUSTERED_ROWS and all(each.failing.table is rows.table for each in searches)
    asked = [rows.sample(_BACKGROUND, *flags, clustered=clustered)]
    asked += [each.failing.sample(wanted, clustered=clustered) for each in searches]
    background, *failing = yield from ask(*asked)
    width = len(rows.columns)
    sample = SampledRows(rows.columns, list(chain(background, *failing)), is_personal)
    work, start = [], len(background)
    for each, own, question in zip(searches, failing, asked[1:], strict=True):
        if each.passes is None:
            known = set(own)
            passing = rows_where(row[:width] not in known for row in background)
        else:
            at = width + flags.index(each.passes)
            passing = rows_where(bool(row[at]) for row in background)
        allowed = copy(sample)
        allowed.columns = [column for column in sample.columns if column.name not in each.excluded]
        share = len(own) / each.failing.size if clustered and own else question.share
        search = Search(allowed, sample.span(start, len(own)), passing, share, asked[0].share, each.copies)
        work.append(_counted(rows, each, [draft[:_MOST_CHOICES] for draft in search.drafts() if draft]))
        start += len(own)
    found = yield from together(work)
    if not clustered:
        return found
    doubtful = {column.name for column in sample.columns if _is_uneven(column.values[: len(background)])}
    return (yield from together(together(_confirmed(rows, each, doubtful) for each in own) for own in found))


def _is_uneven(values: Sequence[Any]) -> bool:
    """Whether the two halves of the table have different values, as they do in a column by which it is sorted."""
    first, second = set(values[: len(values) // 2]), set(values[len(values) // 2 :])
    return 2 * len(first & second) <= len(first | second)


def _confirmed(rows: Rows, segment: Segment, doubtful: Collection[str]) -> Steps[Segment]:
    """A clustered sample may have only a few of an identifier's values. Alerts must not take those for categories."""
    terms = list(segment.condition.terms)
    for at, term in enumerate(terms):
        if term.is_category and term.column in doubtful and term.summary() != term.replace(is_category=False).summary():
            (values,) = yield from ask(
                Top((rows.columns[term.column],), MOST_CATEGORIES + 1, where=rows.where, table=rows.table)
            )
            terms[at] = term.replace(is_category=len(values) <= MOST_CATEGORIES)
    return segment._replace(condition=Condition(tuple(terms)))


def _counted(rows: Rows, failures: Failures, drafts: Sequence[Sequence[Choice]]) -> Steps[list[Segment]]:
    """Counts the rows for each combination of the drafts' terms, and from those counts makes a segment of each."""
    terms = list(dict.fromkeys(choice.term for draft in drafts for choice in draft))
    if not terms:
        return []
    bits = {term: 1 << at for at, term in enumerate(terms)}

    def combination(of: Rows) -> tuple[Expr]:
        return (reduce(add, (fn.choose(bit, of.meets(term), 0) for term, bit in bits.items())),)

    every, failed, skipped = yield from ask_groups(
        rows.counter(by=combination(rows)),
        failures.failing.counter(by=combination(failures.failing)),
        rows.counter(failures.skipped, by=combination(rows)),
    )
    cells = {key[0]: _Counts(n, failed.get(key, 0), n - skipped.get(key, 0)) for key, n in every.items() if n}
    segments, left = [], cells
    for draft in drafts:
        chosen = _best_terms(draft, bits, left, failures.copies)
        mask = sum(map(bits.__getitem__, chosen))
        new, whole = _total(left, mask), _total(cells, mask)
        if chosen and 2 * new.failed >= whole.failed and _is_telling(new, _total(left, 0), failures.failing.size):
            segments.append(Segment(rows.condition(chosen), whole.rows, whole.failed))
            left = {key: counts for key, counts in left.items() if key & mask != mask}
    return segments


def _best_terms(
    draft: Sequence[Choice], bits: dict[Term, int], cells: dict[int, _Counts], copies: float
) -> tuple[Term, ...]:
    own, merged = sum({bits[choice.term] for choice in draft}), defaultdict[int, list[_Counts]](list)
    for key, counts in cells.items():
        merged[key & own].append(counts)
    cells = {key: _Counts(*map(sum, zip(*counts, strict=True))) for key, counts in merged.items()}
    whole = _total(cells, 0)

    def mask(choices: Sequence[Choice]) -> int:
        return sum(bits[choice.term] for choice in choices)

    def score(choices: Sequence[Choice]) -> float:
        inside = _total(cells, mask(choices))
        gain = separation(inside.failed, inside.tested - inside.failed, whole.failed, whole.tested - whole.failed)
        cost = sum(choice.cost for choice in choices)
        # With very many rows any difference is significant, so simplicity is also worth a share of the gain.
        return gain / copies * (1 - SIMPLICITY * len(choices) - cost / 1000) - cost

    best = max(_conditions(draft), key=score)
    if score(best) <= 0:
        return ()
    # Of the conditions that pick the very same rows, one with a value is simpler than one with a range.
    inside = _total(cells, mask(best))
    same = [c for c in _conditions(draft) if _total(cells, mask(c)) == inside == _total(cells, mask(c) | mask(best))]
    best = min(same, key=lambda each: (len(each), sum(c.term.test == "range" for c in each), -score(each)))
    return tuple(choice.term for choice in best)


def _conditions(draft: Sequence[Choice]) -> Iterator[tuple[Choice, ...]]:
    for length in range(1, MOST_TERMS + 1):
        yield from (each for each in combinations(draft, length) if len({c.term.column for c in each}) == length)


def _total(cells: dict[int, _Counts], mask: int) -> _Counts:
    """The counts of the rows that meet all the terms of the mask."""
    return _Counts(*map(sum, zip(*(counts for key, counts in cells.items() if key & mask == mask), strict=True)))


def _is_telling(inside: _Counts, whole: _Counts, failures: int) -> bool:
    """A segment with few of the failures must stand out by more. `whole` leaves out the rows of earlier segments."""
    if inside.failed < max(LEAST_FAILED, LEAST_SHARE * failures) or inside.tested == whole.tested:
        return False
    rate = inside.failed / inside.tested
    times = rate / max((whole.failed - inside.failed) / (whole.tested - inside.tested), rate / 1000)
    narrows = inside.tested <= 0.6 * whole.tested or rate >= 0.5
    return narrows and times >= 2 and inside.failed / failures * log(times) >= 0.15
