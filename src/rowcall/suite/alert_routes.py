"""An entry under a project's `alerts`: a webhook, and the failures that it hears of."""

from collections.abc import Iterable, Mapping
from dataclasses import field
from hashlib import sha256
from typing import Any, Literal

from rowcall.base.errors import SuiteError
from rowcall.base.options import INTERNAL, build
from rowcall.base.record import Record


class AlertRoute(Record):
    """A failure must fit each of `owner`, `label` and `severity` that is set. Of several names, any one will do."""

    webhook: str = field(repr=False)  # it is still `${NAME}` if that variable is unset
    format: Literal["slack", "teams", "json"] | None = None
    owner: tuple[str, ...] = ()
    label: tuple[str, ...] = ()
    severity: Literal["error", "warn"] | None = None
    # The name by which the history knows the webhook. A project's route gets a digest of the webhook as it is written,
    # which stays the same when its variable is unset or gets a new value.
    channel: str = field(default="webhook", metadata=INTERNAL)
    report_url: str | None = field(default=None, metadata=INTERNAL)  # where the pages of `rowcall report` are served

    @classmethod
    def from_option(cls, value: Any, folder: str = "") -> "AlertRoute":
        if isinstance(value, cls):
            return value
        if not isinstance(value, Mapping):  # the value is not quoted, since it may be the secret address
            raise SuiteError('each entry under "alerts" is a mapping, such as {webhook: "${SLACK_WEBHOOK}"}', value)
        route = build(cls, value, folder, "alert")
        written = getattr(value["webhook"], "template", None) or route.webhook
        return route.replace(channel=sha256(f"{written} {route.format}".encode(errors="replace")).hexdigest()[:12])

    @classmethod
    def option_schema(cls) -> dict[str, Any]:
        from rowcall.base.jsonschema import describe_record

        return describe_record(cls)

    def takes(self, owner: str | None, labels: Iterable[str], status: str) -> bool:
        """Whether it hears of a check with that status: `warn`, `fail` or `error`."""
        return (
            self.severity in (None, "warn" if status == "warn" else "error")
            and (not self.owner or owner in self.owner)
            and (not self.label or not set(self.label).isdisjoint(labels))
        )


def with_own_webhook(routes: tuple[AlertRoute, ...], webhook: str | None) -> tuple[AlertRoute, ...]:
    """A suite's own webhook hears of everything in that suite."""
    report_url = routes[0].report_url if routes else None
    return (*routes, AlertRoute(webhook, report_url=report_url)) if webhook else routes
