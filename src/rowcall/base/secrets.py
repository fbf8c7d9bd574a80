"""Keeps credentials out of every output."""

import re

HIDDEN = "***"

_known: set[str] = set()
_PATTERNS = (
    r"(://[^\s/:@]*:)[^\s]*(?=@)",
    r"(?i)(\b(?:password|pwd|secret|token|signature|credential|sig)=)(?:\{[^}]*\}|[^\s&;]+)",
)


def remember(secret: str | None) -> None:
    """Hide this text from now on, wherever it turns up."""
    if secret:
        _known.add(secret)


def redact(text: str) -> str:
    """The text without passwords, keys and signatures."""
    for pattern in _PATTERNS:
        text = re.sub(pattern, rf"\1{HIDDEN}", text)
    for secret in sorted(_known, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", HIDDEN, text)
    return text
