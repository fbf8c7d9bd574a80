"""Signatures and types as source code, with short names."""

import inspect
import re
from typing import Any

from rowcall.jobs.api import SuiteLike
from rowcall.kinds.core.check import Checks
from rowcall.kinds.core.keywords import Names, Scalar


def signature_text(signature: inspect.Signature) -> str:
    def spelt(annotation: Any) -> Any:
        return annotation if annotation is signature.empty else _Code(type_text(annotation))

    parameters = [each.replace(annotation=spelt(each.annotation)) for each in signature.parameters.values()]
    return str(signature.replace(parameters=parameters, return_annotation=spelt(signature.return_annotation)))


def type_text(annotation: Any) -> str:
    if isinstance(annotation, str) and annotation.isidentifier():  # a name that is imported only for type checkers
        return annotation
    text = "SuiteLike" if annotation is SuiteLike else inspect.formatannotation(annotation)
    for alias, meaning in {"Checks": Checks, "Scalar": Scalar, "Names": Names}.items():
        text = text.replace(inspect.formatannotation(meaning), alias)
    text = re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Za-z])", "", text).replace("NoneType", "None")
    return re.sub(r"^Optional\[(.*)\]$", r"\1 | None", text)


class _Code(str):
    __repr__ = str.__str__
