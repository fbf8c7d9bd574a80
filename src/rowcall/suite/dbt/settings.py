"""dbt's YAML files, and the Jinja in their values. They may hold secrets, so no error quotes them."""

import os
import re
from collections.abc import Mapping
from typing import Any

import yaml

from rowcall.base.errors import SuiteError

_SECRET_PREFIX = "DBT_ENV_SECRET_"
_MOST_BYTES = 10**7


def read_yaml(file: str) -> Mapping[str, Any]:
    try:
        with open(file, "rb") as opened:
            if len(text := opened.read(_MOST_BYTES + 1)) > _MOST_BYTES:
                raise SuiteError(f"{file} is larger than {_MOST_BYTES // 10**6} MB")
        keys = yaml.safe_load(text)
    except OSError as error:
        raise SuiteError(f"cannot read {file}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise SuiteError(f"{file}{f':{mark.line + 1}' if mark else ''}: this is not valid YAML") from None
    return mapping(keys or {}, file)


def mapping(value: Any, what: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise SuiteError(f"{what} must be a mapping of keys to values")
    return value


def variable(name: str) -> str | None:
    """A variable that stands for one of dbt's flags, under its newer name or its older one."""
    return os.environ.get(f"DBT_ENGINE_{name}") or os.environ.get(f"DBT_{name}") or None


def secret_values() -> tuple[str, ...]:
    """What dbt takes out of its own logs."""
    return tuple(value for name, value in os.environ.items() if name.startswith(_SECRET_PREFIX) and value)


def is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "1", "yes", "y", "t", "on")


def rendered(value: Any, where: str) -> Any:
    """The value with its Jinja worked out. `where` is the file and the key, for an error."""
    if isinstance(value, Mapping):
        return {key: rendered(item, where) for key, item in value.items()}
    if not (isinstance(value, str) and re.search(r"\{[{%#]", value)):
        return value
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    def env_var(name: str, default: Any = None) -> Any:
        if name not in os.environ and default is None:
            raise SuiteError(f"{where} needs the environment variable {name}, which is not set")
        return os.environ.get(name, default)

    def var(name: str, default: Any = None) -> Any:
        if default is None:
            raise SuiteError(f"{where} needs dbt's --vars, which rowcall does not take. Use env_var instead")
        return default

    environment = SandboxedEnvironment(undefined=StrictUndefined)
    environment.filters |= dict.fromkeys(("as_text", "as_bool", "as_number", "as_native"), lambda each: each)
    try:
        return environment.from_string(value).render(env_var=env_var, var=var)
    except SuiteError:
        raise
    except Exception as error:  # a template can raise anything
        raise SuiteError(f"{where} has Jinja that rowcall cannot work out ({type(error).__name__})") from None
