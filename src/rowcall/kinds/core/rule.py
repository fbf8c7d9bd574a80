"""Row rules, and how they are judged."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from operator import add, sub
from typing import Any, ClassVar, NamedTuple, Unpack

from rowcall.base.errors import CheckError, SuiteError
from rowcall.base.keywords import keyword_options
from rowcall.base.values import parse_value
from rowcall.base.wording import listing, percent, plural, show
from rowcall.kinds.core.check import Check, Kind, with_options
from rowcall.kinds.core.data import Data, Scope
from rowcall.kinds.core.groups import group_labels, nonempty_groups
from rowcall.kinds.core.keywords import RuleOptions
from rowcall.kinds.core.outcome import Outcome
from rowcall.plan import functions as fn
from rowcall.plan.aggregates import Aggregate, Answer, Count, Group
from rowcall.plan.column import Column
from rowcall.plan.examples import Examples
from rowcall.plan.expr import FALSE, Expr, any_true
from rowcall.plan.grouped_values import ByGroup, cells_of, groups_of
from rowcall.plan.steps import Steps, ask, ask_groups, both
from rowcall.plan.subqueries import ABSENT, REPEATED, repeated
from rowcall.plan.value_counts import Absent, KeyCounts, OtherKeys, Repeats

BREAKING = "breaking "  # a fault that starts with this word is worded with the verb "break"


class BoundRule(NamedTuple):
    """A rule bound to a table."""

    skipped: Expr
    faults: Mapping[str, Expr]
    scope: Scope

    @property
    def failing(self) -> Expr:
        """True, and never null, for the rows (with `scope.each`, the list elements) that fail."""
        where, by, _ = self.scope
        within = (
            repeated([*by, *fault.args[1:]], where & fault.args[0]) if fault.function is REPEATED else where & fault
            for fault in self.faults.values()
        )
        return any_true(within).is_true()


class Rule(Kind, listed=False):
    """A test of each row. Write `passes`, or `faults` where a row can fail in several ways."""

    takes: ClassVar[tuple[str, ...]] = ("mostly", "share", "nulls", "where", "by")
    skips_nulls: ClassVar[bool] = True  # False for a rule that tests every row
    shows_text: ClassVar[bool] = False  # True for a rule about how values are written, whose examples are not converted

    @keyword_options
    def check(self, **options: Unpack[RuleOptions]) -> Check:
        """A check of it, as in `MultipleOf("price", step=5).check(mostly=0.99)`."""
        return with_options(self, {key: value for key, value in options.items() if value is not None})

    def passes(self, data: Data) -> Expr:
        """True for a good row. A row fails where it is false or null."""
        raise NotImplementedError

    def expected(self, data: Data) -> str:
        """What a good row is, to follow "is": `a valid email`."""
        return self.kind.replace("_", " ")

    def faults(self, data: Data) -> Mapping[str, Expr]:
        """Each way to fail, under words that follow "is". No row may have two."""
        return {f"not {self.expected(data)}": ~self.passes(data).is_true()}

    def skips(self, data: Data) -> Expr:
        """The rows that are not tested. It is called after `faults`."""
        return any_true(column.null for column in data.used) if self.skips_nulls else FALSE

    def validate(self, check: Check, judged: bool) -> None:
        share_wanted(check)
        if check.share is not None:
            if not check.share or check.mostly is not None:
                raise SuiteError('"share" takes bounds, such as {above: 0.9}, and stands in place of "mostly"')
            check.share.require("number")

    def bind(self, check: Check, data: Data) -> BoundRule:
        faults, skipped = self.faults(data), self.skips(data)
        tested = {
            words: fault if fault.function in (REPEATED, ABSENT) else fault & ~skipped
            for words, fault in faults.items()
        }
        if check.nulls == "fail":
            tested, skipped = {"null": skipped | tested.pop("null", FALSE), **tested}, FALSE
        return BoundRule(FALSE if check.nulls == "pass" else skipped, tested, data.scope(check))

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        bound = self.bind(check, data)
        counters = [Count(), Count(where=bound.skipped), *map(_counter, bound.faults.values())]
        rows, skips, *answers = yield from ask_groups(*(each.within(*bound.scope) for each in counters))
        found = dict(zip(bound.faults, answers, strict=True))
        every = groups_of(rows)
        counts = ByGroup(every, list(map(sub, rows.values(), cells_of(skips, every, 0))))
        groups = nonempty_groups(counts)
        tested, failed = cells_of(counts, groups), [0] * len(groups)
        for answer in answers:
            failed = list(map(add, failed, map(_rows, cells_of(answer, groups, 0))))

        noun = "row" if bound.scope.each is None else "element"
        total, bad, skipped = sum(tested), sum(failed), sum(skips.values())
        mostly = share_wanted(check)
        expected = self.expected(data) + ("" if mostly == 1 else f" in at least {percent(float(mostly))} of {noun}s")
        expected += f" in a share of {noun}s {check.share}" if check.share else ""
        remark = f"; {plural(skipped, noun)} with a null {'was' if skipped == 1 else 'were'} skipped" if skipped else ""
        outcome = Outcome("empty", f"no {noun} to test{remark}", None, expected, total, bad, skipped)
        if not total:
            return outcome

        pairs = enumerate(zip(tested, failed, strict=True))
        if check.share:
            broken = [at for at, (n, wrong) in pairs if not check.share.are_met_by(Decimal(n - wrong) / n)]
        else:
            broken = [
                at for at, (n, wrong) in pairs if wrong and (n - wrong) * mostly.denominator < mostly.numerator * n
            ]
        by_fault = {words: n for words, answer in found.items() if (n := sum(map(_rows, answer.values())))}
        if by_fault and not broken and mostly < 1:
            message = listing(f"{_percent(n, total, mostly)} {_predicate(words)}" for words, n in by_fault.items())
        else:
            message = _describe(by_fault, total, noun)
            message += f", which is {_percent(bad, total, mostly)}" if broken and mostly < 1 and not check.by else ""
        examples = (yield from _examples(data, bound, found, self.shows_text)) if bad else []
        outcome = outcome.replace(status="fail" if broken else "pass", value=(total - bad) / total, examples=examples)
        if check.by:
            names = group_labels(check, data, groups)
            failing = (names[at] if len(check.by) == 1 else f"({names[at]})" for at in broken)
            message += f", in {listing(failing)}" if broken else ""
            shares = {name: 1 - wrong / n for name, n, wrong in zip(names, tested, failed, strict=True)}
            outcome = outcome.replace(details={"groups": shares})
        return outcome.replace(message=message + _allowance(check, by_fault) + remark)


def share_wanted(check: Check) -> Fraction:
    """The share of rows that must pass."""
    share = Decimal(1) if check.mostly is None else parse_value(check.mostly)
    if not (isinstance(share, Decimal) and share.is_finite() and 0 <= share <= 1):
        raise SuiteError(f'"mostly" must be a share from 0 to 1, not {show(check.mostly)}', "mostly")
    return Fraction(share)


def _counter(fault: Expr) -> Aggregate:
    """Repeated and absent keys are counted from the keys' value counts, which avoids a join with the rows."""
    if fault.function is REPEATED:
        return Repeats(fault.args[1:], where=fault.args[0])
    if fault.function is ABSENT:
        return Absent(fault.args[1:], OtherKeys(*fault.value), where=fault.args[0])
    return Count(where=fault)


def _rows(counted: int | KeyCounts) -> int:
    return counted if isinstance(counted, int) else counted.rows


def _key_columns(data: Data) -> list[Column]:
    try:
        return [column for column in map(data.table.column, data.run.key) if column.each is None]
    except CheckError:  # the `primary_key` check says so itself
        return []


def _describe(counts: Mapping[str, int], total: int, noun: str) -> str:
    """`3 of 931 rows are below 0 and 1 is above 9`."""
    if not counts:
        return f"all {plural(total, noun)} pass" if total > 1 else f"the one {noun} passes"
    (first, words), *rest = [(n, _predicate(words, n == 1)) for words, n in counts.items()]
    return listing([f"{first:,} of {plural(total, noun)} {words}", *(f"{n:,} {words}" for n, words in rest)])


def _predicate(fault: str, singular: bool = False) -> str:
    """`are null` for the fault `null`, and `break a < b` for `breaking a < b`."""
    if fault.startswith(BREAKING):
        return f"{'breaks' if singular else 'break'} {fault.removeprefix(BREAKING)}"
    return f"{'is' if singular else 'are'} {fault}"


def _percent(failed: int, total: int, mostly: Fraction) -> str:
    """`3.0%`, with more digits where it would otherwise look like none, all, or just the share that may fail."""
    share = Fraction(failed, total)
    texts = (f"{float(share):.{digits}%}" for digits in range(1, 18))
    return next((text for text in texts if Fraction(text[:-1]) / 100 not in {0, 1, 1 - mostly} - {share}), "100%")


def _allowance(check: Check, faults: Collection[str]) -> str:
    """What `mostly` or `share` allows, to follow the faults in a message."""
    if check.share and faults:
        return f"; the share that passes{' in each group' * bool(check.by)} should be {check.share}"
    if (mostly := share_wanted(check)) == 1:
        return ""
    verb = "may fail" if not faults else "may" if any(each.startswith(BREAKING) for each in faults) else "may be"
    return f"; up to {percent(float(1 - mostly))}{' of each group' * bool(check.by)} {verb}"


def _examples(data: Data, bound: BoundRule, found: Mapping[str, Answer], as_text: bool) -> Steps[list[Any]]:
    """Failing values: bare for one column, else under their columns' names. The suite's key is shown beside them."""
    columns, conditions = list(data.used), []
    rows: list[Sequence[Any]] = []
    for words, fault in bound.faults.items():
        if fault.function in (REPEATED, ABSENT):
            rows += [key for answer in found[words].values() for key in answer.examples]
        elif any(found[words].values()):
            conditions.append(fault)
    if not rows:
        key = _key_columns(data)
        columns = [column for column in key if all(column.stored != own.stored for own in columns)] + columns
    if all(map(data.run.masker.is_private, columns)):
        return []
    written = [column.stored for column in data.used if as_text and column.stored.type.kind == "text"]
    values = (each.text if each.type.kind == "duration" or each.stored in written else each.typed for each in columns)
    wanted = Examples(tuple(values), where=any_true(conditions))
    wanted = wanted.within(bound.scope.where, each=bound.scope.each)
    (more,), filters = yield from both(ask(wanted), data.run.masker.filters(columns))
    distinct: dict[str, Group] = {repr(row): tuple(row) for row in (*rows, *more) if any(v is not None for v in row)}
    shown = [
        [shown(value) for shown, value in zip(filters, row, strict=True)] for row in [*distinct.values()][: fn.FEW]
    ]
    if len(columns) == 1:
        return [value for (value,) in shown]
    return [{column.name: value for column, value in zip(columns, row, strict=True)} for row in shown]
