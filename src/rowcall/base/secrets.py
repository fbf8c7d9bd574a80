"""Keeps credentials out of every output."""

import re

HIDDEN = "***"

_known: set[str] = set()
_NAME = r"[\w.-]{0,40}(?:password\d?|passwd|pwd|secret|token|signature|credentials?|[_a-z]key|base64)|sig|delegation"
_NO_PORT = r"(?!\d+[/;?][^@]*=)"  # in `host:5432/db?user=me@corp`, what follows the colon is no password
# Each keeps its first group and hides its second. They find credentials in any text, where a space ends a URL.
_IN_TEXT = (
    rf"(://[^\s/:\[]{{0,200}}:){_NO_PORT}(\S{{1,2000}})(?=@)",
    r"(?i)(\bhttps?://)([^\s/:@]+)(?=@)",
    r"(?i)(\bhttps?://[^\s?]{1,2000}\?)(\S*[^\s:,.)\"'])",
    r"(?i)(jdbc:oracle:\w+:[^\s/@]+/)(\S{1,2000})(?=@)",
    r"(?i)(\b(?:password|pwd|secret|token|signature|credential|sig|delegation)=)(\{[^}]*\}|[^\s&;]*[^\s&;:])",
)
# In a whole URL a secret may hold any character, and ends only where that style of URL says so.
_IN_URL = (
    rf"(?i)([?&](?:{_NAME})=)((?:[^&]|&(?![\w.-]+=))+)",
    rf"(?i)([;:] *(?:{_NAME}) *=)( *\{{(?:[^}}]|\}}\}})*\}}|(?:[^;]|;(?![\w. ]+=|$))+)",
    r"(?is)([?&]odbc_connect=)(.+)",
    r"(?is)^(jdbc:oracle:\w+:[^/@]+/)(.+)(?=@)",
    rf"(?is)^((?:jdbc:)?[\w+.-]+://[^/:;?\[]*:){_NO_PORT}(.+)(?=@)",
    r"(?is)^(https?://[^?]+\?)(.+)",
)


def remember(secret: str | None) -> None:
    """Hide this text from now on, wherever it turns up."""
    if secret:
        _known.add(secret)


def redact_url(url: str) -> str:
    """A URL or a path without its credentials, which are also hidden from now on wherever else they turn up."""
    if "://" not in url and not url.lower().startswith("jdbc:"):
        return url
    from urllib.parse import unquote

    def hide(match: re.Match[str]) -> str:
        for spelling in (match[2], unquote(match[2]), match[2].strip('{}"')):
            remember(spelling if spelling != HIDDEN else None)
        return match[1] + HIDDEN

    for pattern in _IN_URL:
        url = re.sub(pattern, hide, url)
    return _without_patterns(url)


def redact(text: str) -> str:
    """The text without passwords, keys and signatures."""
    for secret in sorted(_known, key=len, reverse=True):
        if secret in text:
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", HIDDEN, text)
    return _without_patterns(text)


def _without_patterns(text: str) -> str:
    if "=" in text or "@" in text or "?" in text:
        for pattern in _IN_TEXT:
            text = re.sub(pattern, rf"\1{HIDDEN}", text)
    return text
