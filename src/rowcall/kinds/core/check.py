"""Kinds and checks. A check is a kind with its bounds and options. YAML and Python give the same records."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import field
from typing import Any, ClassVar, Literal, TypeAlias

from rowcall.base.errors import SuiteError
from rowcall.base.options import INTERNAL, Value, build, convert, is_list, options_of, refuse_unknown
from rowcall.base.record import Record
from rowcall.base.secrets import is_secret_name, redact_url
from rowcall.base.wording import did_you_mean, show
from rowcall.kinds.core.bounds import BOUND_NAMES, Bounds
from rowcall.kinds.core.data import Data
from rowcall.kinds.core.outcome import Outcome
from rowcall.plan.steps import Steps
from rowcall.sources.source import Source

ALWAYS = ("name", "severity", "allow_empty", "owner", "description", "labels")
_NAME_WIDTH = 70

KINDS: "dict[str, type[Kind]]" = {}  # those that suites can name


class Kind(Record):
    """A subclass's fields are its options, in YAML and in Python, and its name in snake case is the kind's.

    Subclass `Rule` or `Metric`, unless the kind needs its own `evaluate`. Pass `listed=False` in the class
    statement for a base class, or a kind that suites cannot name.
    """

    kind: ClassVar[str]
    takes: ClassVar[tuple[str, ...]] = ("where",)  # the options of `Check` that apply, besides those that always do
    needs_history: ClassVar[bool] = False
    judging_options: ClassVar[tuple[str, ...]] = ()  # those that, like bounds, do not change what it measures

    def __init_subclass__(cls, listed: bool = True) -> None:
        cls.kind = vars(cls).get("kind") or re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower()
        if listed:
            taken = KINDS.get(cls.kind)
            if taken and taken.__module__.startswith("rowcall."):
                raise TypeError(f"rowcall has a kind named {cls.kind} already")
            KINDS[cls.kind] = cls

    @property
    def may_pass_on_nothing(self) -> bool:
        """Whether it has a value even with no rows, as a count does. A mistyped `where` could then make it pass."""
        return False

    @property
    def column_names(self) -> tuple[str, ...]:
        """The columns that its options name."""
        named = vars(self).get("columns") or vars(self).get("column") or ()
        return (named,) if isinstance(named, str) else tuple(named)

    @property
    def measured_columns(self) -> tuple[str, ...]:
        """The columns by which the history knows it."""
        return self.column_names

    @property
    def subject(self) -> str:
        """The text in brackets in a check's default name."""
        return ", ".join(self.column_names)

    def files(self) -> Sequence[str]:
        """The files that it reads besides sources, which no output may replace."""
        return ()

    def column_types(self) -> Mapping[str, str]:
        """The types that it expects of the columns. Text is read as those."""
        return {}

    def validate(self, check: "Check", judged: bool) -> None:
        """Raise SuiteError unless the check makes sense under `checks` (`judged`) or under `metrics`."""

    def evaluate(self, check: "Check", data: Data) -> Steps[Outcome]:
        """Ask for aggregates, and judge their results. A CheckError gives the check the status `error`."""
        raise NotImplementedError


class Check(Record):
    """A kind with its options, as `rc.not_null("id")` gives it. `rc.check` runs it."""

    kind: Kind = field(metadata=INTERNAL)
    name: str | None = None
    severity: Literal["error", "warn"] = "error"
    allow_empty: bool | None = None
    where: str | None = None
    by: tuple[str, ...] = ()
    mostly: Value = None
    share: Bounds | None = None  # on the share of rows that pass, in place of `mostly`
    nulls: Literal["skip", "fail", "pass"] = "skip"
    anomaly: Any = None  # a Strategy
    owner: str | None = None
    description: str | None = None
    labels: tuple[str, ...] = ()
    bounds: Bounds | None = field(default=None, metadata=INTERNAL)
    line: int = field(default=0, metadata=INTERNAL)  # of the rule in a DQDL file or a contract
    # The columns that a contract promises, casefolded. If the check cannot run for lack of one, the data is at fault.
    promised: frozenset[str] = field(default=frozenset(), metadata=INTERNAL, repr=False)
    # For rules of other tools, which must fail where that tool fails them.
    exact_names: bool = field(default=False, metadata=INTERNAL, repr=False)  # `*` and `?` make no pattern
    nan_fails: bool = field(default=False, metadata=INTERNAL, repr=False)  # in a column that a metric reads
    stored_as: "Check | None" = field(default=None, metadata=INTERNAL, repr=False)  # what histories know the rule as

    @property
    def title(self) -> str:
        """Its name, or else one such as `mean(amount) by country`."""
        if self.name:
            return self.name
        subject = self.kind.subject  # read once, or nested checks would double the work at each level
        title = f"{self.kind.kind}({_shorten(subject)})" if subject else self.kind.kind
        title += f" where {_shorten(self.where)}" if self.where else ""
        return title + (f" by {', '.join(self.by)}" if self.by else "")

    @property
    def identity(self) -> str:
        """A digest of what it measures. Names, bounds, severity, secrets and the case of columns do not change it."""
        return self.digest(secrets=False)

    def digest(self, secrets: bool) -> str:
        from hashlib import sha256

        def folded(names: Iterable[str]) -> list[str]:
            return [name.strip().casefold() for name in names]

        kind, nulls = (stored := self._as_stored()).kind, stored.nulls
        options = written_options(kind, secrets) | {"column": None, "columns": folded(kind.measured_columns)}
        options = {name: value for name, value in options.items() if name not in kind.judging_options}
        parts = [kind.kind, sorted(options.items()), " ".join((self.where or "").split()), folded(self.by)]
        return sha256(repr(parts + ([] if nulls == "skip" else [nulls])).encode()).hexdigest()[:16]

    def _as_stored(self) -> "Check":
        if self.stored_as:
            return self.replace(kind=self.stored_as.kind, nulls=self.stored_as.nulls)
        return map_parts(self, Check._as_stored)

    def to_dict(self, secrets: bool = True) -> dict[str, Any]:
        """The item that a suite file has for it. With `secrets=False`, passwords and tokens are left out."""
        options = written_options(self.kind, secrets) | written_options(self, secrets)
        if self.anomaly is not None:
            from rowcall.tracking.strategies import STRATEGIES

            strategy = next(name for name, cls in STRATEGIES.items() if type(self.anomaly) is cls)
            options["anomaly"] = {"strategy": strategy, **tuning} if (tuning := options["anomaly"]) else strategy
        only_first = list(options) == list(options_of(type(self.kind)))[:1] and options
        first = next(iter(options.values()), None)
        return {self.kind.kind: first if only_first and not isinstance(first, Mapping) else options}

    @classmethod
    def from_option(cls, item: Any, folder: str = "") -> "Check":
        """One check. An item that stands for several becomes `all_of` them."""
        checks = read_checks([item], folder)
        return checks[0] if len(checks) == 1 else make("all_of", checks)[0]

    @classmethod
    def option_schema(cls) -> dict[str, Any]:
        return {"$ref": "#/$defs/check"}


# One check or several. Text and mappings are items as a suite file has them.
Checks: TypeAlias = Check | Kind | str | Mapping[str, Any] | Iterable["Checks"]


def every_check(checks: Iterable[Check]) -> Iterator[Check]:
    """The checks, and those inside an `all_of` or `any_of`, at any depth."""
    for check in checks:
        yield check
        yield from every_check(vars(check.kind).get("checks", ()))


def map_parts(check: Check, change: Callable[[Check], Check]) -> Check:
    """An `all_of` or `any_of` with each of its checks changed. Any other check stays as it is."""
    parts = vars(check.kind).get("checks", ())
    new = tuple(map(change, parts))
    return check if new == parts else check.replace(kind=check.kind.replace(checks=new))


def read_checks(items: Iterable[Any], folder: str = "") -> list[Check]:
    """Checks from any mix of checks, kinds, items as a suite file has them, and lists of those."""
    checks = []
    for item in items:
        if isinstance(item, Check | Kind):
            checks.append(item if isinstance(item, Check) else Check(item))
        elif isinstance(item, str):
            checks += make(item, None, folder)
        elif is_list(item):
            checks += read_checks(item, folder)
        elif isinstance(item, Mapping) and len(item) == 1:
            checks += make(*next(iter(item.items())), folder)
        else:
            keys = list(item) if isinstance(item, Mapping) else []
            hint = f": indent {show(keys[1])} under {show(keys[0])}, or give it a dash" if len(keys) > 1 else ""
            raise SuiteError(f"each item is one kind with its options{hint}", keys[1] if hint else item)
    return checks


def make(kind: str, given: Any, folder: str = "") -> list[Check]:
    """Build checks from a kind's options, or from its first option alone. A list of columns gives a check each."""
    if kind not in KINDS:
        raise SuiteError(f"unknown check {show(kind)}.{did_you_mean(str(kind), KINDS)}", kind)
    cls = KINDS[kind]
    own = options_of(cls)
    try:
        options = _option_mapping(cls, given)
        if "column" in own and is_list(options.get("column")):
            if not (columns := list(options["column"])):
                raise SuiteError(f"{kind} needs a column")
            return [_build_check(cls, options | {"column": column}, folder) for column in columns]
        return [_build_check(cls, options, folder)]
    except SuiteError as error:
        error.key = error.key if hasattr(error.key, "line") else _key_in(given, error.key) or kind
        raise


def option_names(cls: type[Kind]) -> list[str]:
    """Every option that a check of this kind takes."""
    names = [*options_of(cls), *cls.takes, *ALWAYS]
    return [each for name in names for each in (BOUND_NAMES if name == "bounds" else [name])]


def aliases(cls: type[Kind]) -> dict[str, str]:
    """Map `column` and `columns`, and likewise `to_column` and `to_columns`, to the one that the kind has."""
    pairs = [(name.removesuffix("s"), name.removesuffix("s") + "s") for name in options_of(cls) if "column" in name]
    return {alias: name for pair in pairs for alias, name in (pair, pair[::-1]) if name in options_of(cls)}


def written_options(record: Record, secrets: bool = True) -> dict[str, Any]:
    """The options of a record that differ from their defaults, as a suite file has them.

    Without `secrets`, passwords and tokens are left out, and locations are as messages show them.
    """

    def written(value: Any) -> Any:
        if isinstance(value, Check):
            return value.to_dict(secrets)
        if isinstance(value, Record):
            options = written_options(value.as_written() if isinstance(value, Source) else value, secrets)
            return options["path"] if list(options) == ["path"] else options
        if isinstance(value, Mapping):
            return {key: written(item) for key, item in value.items()}
        return [written(item) for item in value] if isinstance(value, tuple) else value

    options = {
        name: written(value) if secrets or spec.repr or not isinstance(value, str) else redact_url(value)
        for name, (spec, _) in options_of(type(record)).items()
        if name != "bounds" and (value := getattr(record, name)) != spec.default and value != {}
        if secrets or spec.repr or not is_secret_name(name)
    }
    return options | (bounds.given() if (bounds := vars(record).get("bounds")) else {})


def _option_mapping(cls: type[Kind], given: Any) -> dict[str, Any]:
    if given is None or isinstance(given, Mapping):
        names, given = aliases(cls), given or {}
        if twice := next((key for key in given if key in names and names[key] in given and names[key] != key), None):
            raise SuiteError(f'give "{twice}" or "{names[twice]}", not both', twice)
        return {names.get(key) or key: value for key, value in given.items()}
    if not (own := options_of(cls)):
        raise SuiteError(f"{cls.kind} takes a mapping of options, such as {{at_least: 1}}, not {show(given)}")
    return {next(iter(own)): given}


def _build_check(cls: type[Kind], options: dict[str, Any], folder: str) -> Check:
    known = option_names(cls)
    if unknown := next((key for key in options if key not in known and options[key] is None), None):
        hint = "In {…}, text with a comma needs quotes."
        raise SuiteError(f"unknown {cls.kind} option {show(unknown)}.{did_you_mean(unknown, known)} {hint}", unknown)
    refuse_unknown(options, known, f"{cls.kind} option")
    if blank := next((key for key in options if key in BOUND_NAMES and options[key] is None), None):
        raise SuiteError(f'"{blank}" has no value', blank)
    own = options_of(cls)
    internal = {"bounds": _bounds(options)} if "bounds" in own else {}
    kind = build(cls, {key: value for key, value in options.items() if key in own}, folder, cls.kind, **internal)
    return with_options(kind, {key: value for key, value in options.items() if key not in own})


def with_options(kind: Kind, options: Mapping[str, Any]) -> Check:
    """The check for a kind, and the options that are not its fields."""
    refuse_unknown(options, option_names(type(kind)), f"{kind.kind} option")
    bounds = None if "bounds" in options_of(type(kind)) else _bounds(options)
    common = {key: value for key, value in options.items() if key not in BOUND_NAMES}
    if common.get("anomaly") is not None:
        common["anomaly"] = _strategy(common["anomaly"])
    return build(Check, common, kind=kind, bounds=bounds or None)


def _bounds(options: Mapping[str, Any]) -> Bounds:
    return build(Bounds, {key: value for key, value in options.items() if key in BOUND_NAMES})


def _strategy(given: Any) -> Any:
    from rowcall.tracking.strategies import STRATEGIES

    if isinstance(given, Record):
        return given
    options = dict(given) if isinstance(given, Mapping) else {"strategy": given}
    name = convert(options.pop("strategy", "auto"), str, "strategy")
    refuse_unknown([name], STRATEGIES, "anomaly strategy")
    return build(STRATEGIES[name], options, "", name)


def _key_in(given: Any, key: object) -> object:
    """The key object from the suite file, which carries its line number."""
    return next((each for each in given if each == key), None) if isinstance(given, Mapping) else None


def _shorten(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _NAME_WIDTH else line[: _NAME_WIDTH - 1] + "…"
