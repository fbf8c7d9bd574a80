"""Posts alerts as a message for Slack, a card for Teams, or plain JSON."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from rowcall.base.documents import FORMAT, Document, dumps
from rowcall.base.errors import RowcallError
from rowcall.base.http import Unanswered, exchange, is_web_address
from rowcall.outputs.alert_text import paragraphs
from rowcall.tracking.store import folder_name

_SECONDS = 10
_BOLD = {"weight": "Bolder"}
_TEAMS_HOSTS = (".api.powerplatform.com", ".logic.azure.com", ".webhook.office.com")


def post(alerts: Sequence[Document], url: str, format: str | None, report_url: str | None) -> None:
    """The URL is a secret, so error messages leave it out."""
    body = dumps(payload(alerts, format or format_of(url), report_url)).encode(errors="replace")
    try:
        reply = exchange(url, {"Content-Type": "application/json"}, _SECONDS, body)
    except Unanswered as error:
        raise RowcallError(str(error)) from None
    if not 200 <= reply.status < 300:
        word = f" ({reply.body.decode()})" if re.fullmatch(rb"[a-z]+(_[a-z]+){1,5}", reply.body) else ""
        raise RowcallError(f"the server answered {reply.status}{word}")


def format_of(url: str) -> str:
    """Slack's is the default, since many other services take it too."""
    return "teams" if is_web_address(url) and str(urlsplit(url).hostname).endswith(_TEAMS_HOSTS) else "slack"


def payload(alerts: Sequence[Document], format: str, report_url: str | None) -> Document:
    parts, link = paragraphs(alerts), _link(report_url, {alert["suite"] for alert in alerts})
    if format == "teams":
        return _teams_card(parts, link if is_web_address(link or "") else None)
    text = "\n\n".join("\n".join(lines) for lines in parts) + f"\nReport: {link}" * bool(link)
    if format == "json":
        linked = [alert | ({"report": _link(report_url, {alert["suite"]})} if link else {}) for alert in alerts]
        return {"format": FORMAT, "text": text, "alerts": linked}
    # Escaped, so that Slack turns nothing into a mention or a disguised link.
    text = re.sub(r"@(?=(channel|here|all|everyone)\b)", "@\u200b", text)
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return {"text": text, "mrkdwn": False, "unfurl_links": False}


def suite_page(suite: str) -> str:
    """Where `rowcall report` puts a suite's page, from the top of its folder."""
    return f"tables/{folder_name(suite)}.html"


def _link(report_url: str | None, suites: set[str]) -> str | None:
    if not report_url:
        return None
    page = suite_page(*suites) if len(suites) == 1 else "index.html"
    return f"{report_url.removesuffix('index.html').rstrip('/')}/{page}"


def _teams_card(parts: Sequence[Sequence[str]], link: str | None) -> Document:
    """An Adaptive Card, as a Teams workflow takes it. A `TextRun`, unlike a `TextBlock`, reads no Markdown."""
    body = [
        {
            "type": "RichTextBlock",
            "spacing": "None" if number else "Medium",
            # Teams would fill in `{{DATE(…)}}`.
            "inlines": [{"type": "TextRun", "text": line.replace("{{", "{\u200b{")} | ({} if number else _BOLD)],
        }
        for lines in parts
        for number, line in enumerate(lines)
    ]
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.4",
        "msteams": {"width": "Full"},
        "body": body,
        "actions": [{"type": "Action.OpenUrl", "title": "Open the report", "url": link}] if link else [],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}
