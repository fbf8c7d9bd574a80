"""Values that often stand for a missing one, and text that was damaged on its way."""

from datetime import date

_NINES = [10**digits - 1 for digits in range(2, 10)]
NUMBERS = (*_NINES, *(-nines for nines in _NINES), -1, -9, 999.9, -999.9, -99.9, -99.99, 9999.9, -32768, 2**31 - 1)
DATES = (
    date(1, 1, 1), date(1753, 1, 1), date(1800, 1, 1), date(1899, 12, 30), date(1899, 12, 31), date(1900, 1, 1),
    date(1901, 1, 1), date(1970, 1, 1), date(2099, 12, 31), date(2999, 12, 31), date(9999, 1, 1), date(9999, 12, 31),
)  # fmt: skip
WORDS = (
    "n/a", "na", "n.a.", "#n/a", "null", "(null)", "<null>", "\\n", "nil", "none", "nan", "nat", "<na>", "undefined",
    "unknown", "missing", "tbd", "-", "--", "---", "?", "??", "???", "xxx", "#value!", "#ref!", "#div/0!", "-999",
    "-9999", "0000-00-00", "1900-01-01", "9999-12-31",
)  # fmt: skip

NUMBER = r" *[+-]?([0-9]+\.?[0-9]*|\.[0-9]+) *"
_SPACE = "[ \t\n\r\u00a0\u2000-\u200b\u202f\u3000\ufeff]"
PADDED = f"(?s){_SPACE}.*|.*{_SPACE}"
BLANK = f"{_SPACE}*"

# UTF-8 that was read as Latin-1 or Windows-1252 (`Ã©` for `é`), and the mark for bytes that could not be read at all.
_TRAIL = "[\u0080-\u00bf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
GARBLED = f"(?s).*([ÂÃ]{_TRAIL}|[ÄÅ][\u0080-\u00bf‚„†‡ˆ›™]|([ÐÑ]{_TRAIL}){{2}}|[âïð]{_TRAIL}{{2}}|\ufffd).*"
