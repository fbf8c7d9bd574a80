"""The functions with which assertions turn Scala's collections into Python's. `jvm` is not used, and may be None."""

from collections.abc import Mapping
from typing import Any

__all__ = ["get_or_else_none", "scala_map_to_dict", "scala_map_to_java_map"]


def scala_map_to_dict(jvm: Any, scala_map: Mapping[str, Any]) -> dict[str, Any]:
    return dict(scala_map)


scala_map_to_java_map = scala_map_to_dict


def get_or_else_none(scala_option: Any) -> Any:
    return None if scala_option.isEmpty() else scala_option.get()
