"""Helpers for turning rules of another language into checks, shared by the readers of DQDL and of data contracts."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field
from typing import Any

from rowcall.base.errors import SuiteError
from rowcall.base.options import INTERNAL
from rowcall.base.secrets import redact
from rowcall.kinds.combined import AllOf, AnyOf
from rowcall.kinds.core.bounds import Bounds
from rowcall.kinds.core.check import Check, Kind, make
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.outcome import Outcome
from rowcall.kinds.core.rule import Rule
from rowcall.plan.steps import Steps, ask
from rowcall.sources.source import Source
from rowcall.sparksql.quoting import string_literal
from rowcall.suite.suite import Suite

Comparison = tuple[str, Sequence[Any]]  # an operator as DQDL spells it, and its values

BOUNDS = {"=": "equals", "!=": "not_equals", ">": "above", ">=": "at_least", "<": "below", "<=": "at_most"}
# Deequ takes NaN for a value above all others, so one is enough to make these metrics NaN.
SPOILED_BY_NAN = (
    "max", "spread", "sum", "mean", "variance", "stddev", "skewness", "kurtosis", "correlation", "ratio_of_sums",
)  # fmt: skip
SQL_TOKEN = re.compile(r"""(?s)--[^\n]*|/\*.*?(?:\*/|\Z)|(['"])(?:\\.|(?!\1)[^\\])*+\1?|`[^`]*`?|\w+|\S""")
_CLAUSES = {"select", "from", "join", "where", "group", "having", "order", "on", "using", "lateral", "window"}


class ImportedSuite(Suite):
    """A suite whose checks depend on the data, the refs and the history that the run is given."""

    translate: Callable[[Suite], Suite] = field(default=lambda suite: suite, metadata=INTERNAL, repr=False)
    # Of a contract: its `translate` for the server of that name.
    on_server: Callable[[str], Callable[[Suite], Suite]] | None = field(default=None, metadata=INTERNAL, repr=False)
    no_data_reason: str = field(default="", metadata=INTERNAL)  # why the file itself leads to no data, once resolved

    def resolved(self) -> Suite:
        added = tuple(check for check in self.checks if not check.line)  # by the caller, not by the file
        translated = self.translate(self)
        return translated.replace(checks=translated.checks + added)


class Unrunnable(Kind, listed=False):
    """A rule that rowcall cannot run."""

    reason: str

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        yield from ask()
        return Outcome("error", self.reason)


class Unchecked(Unrunnable, listed=False):
    """A rule with nothing to run, such as one in prose. It warns, so that it does not look as if it had passed."""

    def evaluate(self, check: Check, data: Data) -> Steps[Outcome]:
        yield from ask()
        return Outcome("empty", f"line {check.line}: {self.reason}", empty="warns")


def with_server(suite: Suite, name: str) -> Suite:
    """The contract, set to take its data from one of its servers."""
    if not isinstance(suite, ImportedSuite) or not suite.on_server:
        raise SuiteError(f"--server is for a data contract, and {suite.name} is not one")
    return suite.replace(translate=suite.on_server(name))


def check_or_error(name: str, line: int, build: Callable[..., Check], *arguments: Any) -> Check:
    """The check for one rule. If `build` refuses the rule, the check reports the reason as an error when it runs."""
    try:
        check = build(*arguments)
    except SuiteError as error:
        check = Check(Unrunnable(str(error)))
    except ArithmeticError:
        check = Check(Unrunnable("a number in it is too large, or is divided by zero"))
    return check.replace(name=redact(name) if "://" in name else name, line=line, exact_names=True)


def check_of(kind: str, **options: Any) -> Check:
    """A check of a kind that suites can name."""
    return make(kind, options)[0]


def combine(kind: type[AllOf], checks: Sequence[Check]) -> Check:
    return checks[0] if len(checks) == 1 else Check(kind(tuple(checks)))


def as_bounds(operator: str, values: Sequence[Any]) -> list[list[dict[str, Any]]]:
    """A comparison as an AND of ORs: it is true when, in every inner list, at least one set of bounds is met."""
    match operator:
        case "between":
            return [[{"above": values[0], "below": values[1]}]]
        case "not between":
            Bounds(at_least=values[0], at_most=values[1])  # refuses ends in the wrong order
            return [[{"at_most": values[0]}, {"at_least": values[1]}]]
        case "in":
            return [[{"equals": value} for value in values]]
        case "not in":
            return [[{"not_equals": value}] for value in values]
    if operator not in BOUNDS:
        raise SuiteError(f'"{operator}" cannot be used on a number')
    return [[{BOUNDS[operator]: values[0]}]]


def is_met(comparison: Comparison, value: Any) -> bool:
    return all(any(Bounds(**bounds).are_met_by(value) for bounds in choice) for choice in as_bounds(*comparison))


def with_bounds(check: Check, comparisons: Iterable[Comparison]) -> Check:
    """The check, with its value judged by each comparison. A rule's value is the share of rows that pass."""
    choices: list[list[dict[str, Any]]] = []
    for choice in (choice for comparison in comparisons for choice in as_bounds(*comparison)):
        if choices and len(choices[-1]) == len(choice) == 1 and not choices[-1][0].keys() & choice[0].keys():
            choices[-1][0] |= choice[0]
        else:
            choices.append(choice)

    def with_limits(bounds: dict[str, Any]) -> Check:
        limited = check.replace(**{"share" if isinstance(check.kind, Rule) else "bounds": Bounds(**bounds)})
        limited.kind.validate(limited, judged=True)
        return limited

    return combine(AllOf, [combine(AnyOf, [with_limits(bounds) for bounds in choice]) for choice in choices])


def find_ref(refs: Mapping[str, Source], *names: str) -> Source | None:
    """The ref for the first of the names that has one. Letter case is ignored if there is no exact match."""
    folded = {name.casefold(): source for name, source in refs.items()}
    return next(filter(None, (refs.get(name) or folded.get(name.casefold()) for name in names)), None)


def missing_ref(name: str) -> SuiteError:
    return SuiteError(f'it needs the table "{name}": pass --ref {name}=SOURCE')


def sql_text(text: str) -> str:
    """A string literal in which `${` is escaped, so that it is not taken for a variable."""
    return string_literal(text).replace("${", "$\\{")


def rename_to_dataset(query: str, *names: str) -> str:
    """Rewrite a query so that tables with any of the names become `dataset`. Columns with those names are left."""
    folded, tokens = {name.casefold() for name in names}, list(SQL_TOKEN.finditer(query))
    words = ["", *(token[0].casefold() for token in tokens), ""]
    clauses, parts, copied = [""], [], 0
    for token, before, word, after in zip(tokens, words, words[1:], words[2:], strict=False):
        if word == "(":
            clauses.append("")
        elif word == ")":
            clauses = clauses[:-1] or [""]
        elif word in _CLAUSES:
            clauses[-1] = word
        elif word.strip("`") in folded and before != "." and (after == "." or clauses[-1] in ("from", "join")):
            parts += [query[copied : token.start()], "dataset"]
            copied = token.end()
    return "".join(parts) + query[copied:]
