"""The table of supported functions, and the ways to add one."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

from rowcall.base.errors import CheckError
from rowcall.engines.duckdb.translator.coercion import Mismatch, implicit
from rowcall.engines.duckdb.translator.types import Unordered, element_of, spark_type
from rowcall.engines.duckdb.translator.values import UNORDERED, Value, make
from rowcall.plan.types import INT, TEXT, DataType, list_of
from rowcall.sparksql.errors import Unsupported

# A type that the argument is coerced to, or a function that checks and converts it.
Parameter = DataType | Callable[[Any], Any]
Builder = TypeVar("Builder", bound=Callable[..., Any])


class Lambda(NamedTuple):
    """A user's lambda: its variables' SQL names, how many it declares, and a function that translates its body."""

    variables: Sequence[str]
    arity: int
    body: Callable[..., Value]


class Rows(NamedTuple):
    """The rows that an aggregate or a window function runs over."""

    distinct: bool = False
    where: str = ""
    window: str = ""
    ordered: bool = False  # whether the window has an ORDER BY
    ignore_nulls: bool = False
    within: Sequence[tuple[Value, str]] = ()  # the keys of WITHIN GROUP, each with its direction

    def __call__(self, function: str, *arguments: Value | str, where: str = "", tail: str = "") -> str:
        """The SQL of one DuckDB aggregate over these rows."""
        listed = ", ".join(argument if isinstance(argument, str) else argument.sql for argument in arguments)
        tests = " AND ".join(test for test in (self.where, where) if test)
        return (
            f"{function}({'DISTINCT ' * self.distinct}{listed}{tail}){f' FILTER ({tests})' * bool(tests)}{self.window}"
        )


class Function(NamedTuple):
    name: str
    family: str
    build: Callable[..., Any]
    parameters: Sequence[Parameter]
    optional: int = 0
    variadic: bool = False  # the last parameter repeats
    role: Literal["scalar", "aggregate", "window", "generator"] = "scalar"
    any_order: bool = False  # it accepts an unordered list
    keeps_order: bool = False  # given an unordered list, its result is unordered too
    within: bool = False  # it accepts WITHIN GROUP
    ignore_nulls: bool = False  # it accepts IGNORE NULLS

    def __call__(self, *arguments: Value | Lambda, rows: Rows | None = None) -> Any:
        most = len(self.parameters)
        if len(arguments) < most - self.optional or (len(arguments) > most and not self.variadic):
            raise Unsupported(f"{self.name}() with {len(arguments)} argument{'s' * (len(arguments) != 1)}")
        unordered = any(isinstance(argument, Value) and isinstance(argument.type, Unordered) for argument in arguments)
        if unordered and any(isinstance(argument, Lambda) and argument.arity > 1 for argument in arguments):
            raise Unsupported(UNORDERED)
        try:
            coerced = [_coerced(self.parameters[min(i, most - 1)], each) for i, each in enumerate(arguments)]
            result = self.build(*coerced) if rows is None else self.build(rows, *coerced)
        except Mismatch as error:
            raise CheckError(f"{self.name}(): {error}. If Spark accepts it, run it with --engine spark.") from None
        if unordered and self.keeps_order:
            return Value(result.sql, Unordered("list", element=result.type.element))
        return result


FUNCTIONS: dict[str, Function] = {}


def _coerced(parameter: Parameter, argument: Value | Lambda) -> Any:
    if isinstance(argument, Lambda) != (parameter is a_lambda):
        raise Mismatch("a lambda is missing or out of place")
    if isinstance(argument, Value) and isinstance(argument.type, Unordered):
        argument = Value(argument.sql, list_of(element_of(argument.type)))
    if isinstance(parameter, DataType):
        assert isinstance(argument, Value)
        return implicit(argument, parameter)
    return parameter(argument)


class Family(NamedTuple):
    """Adds functions under one heading of the manual. Names are separated by spaces."""

    title: str

    def define(self, names: str, *parameters: Parameter, **options: Any) -> Callable[[Builder], Builder]:
        options.setdefault("any_order", options.get("keeps_order", False))

        def register(build: Builder) -> Builder:
            for name in names.split():
                FUNCTIONS[name] = Function(name, self.title, build, parameters, **options)
            return build

        return register

    def template(
        self, names: str, parameters: Sequence[Parameter], result: DataType, sql: str, *defaults: str, **options: Any
    ) -> None:
        """A function that is one SQL template. `defaults` is SQL for the last arguments, when they are left out."""

        def build(*values: Value) -> Value:
            return make(result, sql, *values, *defaults[len(defaults) - (len(parameters) - len(values)) :])

        self.define(names, *parameters, optional=len(defaults), **options)(build)


def call(name: str, *arguments: Value) -> Value:
    return FUNCTIONS[name](*arguments)  # type: ignore[no-any-return]


def anything(value: Value) -> Value:
    return value


def a_lambda(value: Lambda) -> Lambda:
    return value


def of_kind(*kinds: str) -> Callable[[Value], Value]:
    def check(value: Value) -> Value:
        if value.kind not in kinds:
            raise Mismatch(f"expected {' or '.join(kinds).replace('list', 'array')}, found {spark_type(value.type)}")
        return value

    return check


def an_int(value: Value) -> Value:
    """For a parameter to which Spark casts no other type."""
    if value.type != INT:
        raise Mismatch(f"expected int, found {spark_type(value.type)}")
    return value


def a_text(value: Value) -> Value:
    """For a parameter to which Spark casts nothing but a null."""
    return implicit(of_kind("text", "null")(value), TEXT)


an_array, a_map = of_kind("list"), of_kind("map")
