"""What `containsEmail` and its like look for, anywhere in a value."""

from rowcall.kinds.text import FORMATS

_SEPARATORS = ("", " ", "-")
_CARDS = (
    *(gap.join([r"(4\d{3}|5[1-5]\d\d|65\d\d|6011)", *[r"\d{4}"] * 3]) for gap in _SEPARATORS),
    *(gap.join([r"3[47]\d\d", r"\d{6}", r"\d{5}"]) for gap in _SEPARATORS),
)
# No part is all zeros, and the first is neither 666 nor over 899.
_SSN_PARTS = (
    r"(00[1-9]|0[1-9]\d|[1-578]\d\d|6[0-57-9]\d|66[0-57-9])",
    r"(0[1-9]|[1-9]\d)",
    r"(000[1-9]|00[1-9]\d|0[1-9]\d\d|[1-9]\d{3})",
)

EMAIL, URL = FORMATS["email"], FORMATS["url"]
CREDIT_CARD = rf"(^|\W)({'|'.join(_CARDS)})(\W|\z)"
SOCIAL_SECURITY_NUMBER = "|".join(gap.join(_SSN_PARTS) for gap in _SEPARATORS)
