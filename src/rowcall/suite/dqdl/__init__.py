"""Reads AWS Glue's Data Quality Definition Language as a suite."""

from rowcall.base.errors import SuiteError
from rowcall.kinds.core.check import Check
from rowcall.suite.dqdl.rules import TYPES, Translator
from rowcall.suite.dqdl.syntax import parse
from rowcall.suite.imported_rules import ImportedSuite, check_or_error
from rowcall.suite.suite import Suite


def read_dqdl(text: bytes, name: str, folder: str) -> Suite:
    """One check for each rule, in order, and metrics for the analyzers."""
    rules, analyzers = parse(text, TYPES)
    if not rules and not analyzers:
        raise SuiteError("there is no rule. A DQDL file has Rules = [ … ]")

    def checks(translator: Translator) -> tuple[Check, ...]:
        return tuple(check_or_error(rule.text, rule.line, translator.check, rule) for rule in rules)

    def translate(suite: Suite) -> Suite:
        return suite.replace(checks=checks(Translator(folder, suite.refs, bool(suite.history))))

    alone = Translator(folder, {}, has_history=False)
    metrics = tuple(metric for analyzer in analyzers for metric in alone.metrics(analyzer))
    return ImportedSuite(name, checks=checks(alone), metrics=metrics, translate=translate)
