"""What the text of one cell is: a number, a date, a missing marker or a word."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
# Letter case counts among words: "Na" is sodium, and "None" is a level.
MISSING_IN_TEXT = frozenset(
    ["NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "?", "<NA>", *_SPREADSHEET_ERRORS]
)
# A dash is absent on purpose: in accounts it means zero.
_NOT_NUMBERS = {*MISSING_IN_TEXT, "None", "n.a.", ".", "？", "\\N", "-nan", "#SPILL!", "#CALC!"}
_INFINITIES = {sign + word for sign in ("", "+", "-") for word in ("Inf", "Infinity", "∞")}
MISSING_IN_NUMBERS = frozenset(
    spell(marker)
    for marker in _NOT_NUMBERS | _INFINITIES
    for spell in (str, str.lower, str.upper, str.capitalize)
)
PLACEHOLDER = re.compile(r"[-‐–—―−－/／\\]+")
NOT_DETECTED = re.compile(
    r"(?i)未[检檢测測][出到]?|[低小][于於].*|[痕微]量|n\.? ?d\.?|not detected|trace|b[dq]l"
    r"|[<＜≤]? ?(?:lo[dq]|m?dl)|[<＜≤] ?[0-9.,]+"
)

# Not NFKC, which would turn 10² into 102.
TO_ASCII = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys("\u00a0\u2009\u202f\u3000", " ")
    | {"−": "-", "–": "-", "’": "'", "￥": "¥", "￡": "£"}
)
_CURRENCY = r"(?:US|HK|NT|[RAC])?\$|[€£¥₹₩₽元]|USD|EUR|GBP|CNY|RMB|CHF"
_NUMBER = re.compile(
    rf"([+-]?) ?({_CURRENCY})? *([+-]?)([.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)"
    rf"(?:[eE]([+-]?[0-9]{{1,3}}))? *(%|‰|{_CURRENCY})?"
)
# kg, ㎡, 元/月, m2, mg·L-1, mg/100g, 10^9/L. No other digit, so that 3室2厅 is no number.
_UNIT_START = r"[^\s!-@\[-`{-~±×]|(?:(?<= )|[×*] ?)(?:1|10\^-?[0-9]+|10[⁰¹²³⁴-⁹]+)/(?=[^\W\d])"
_UNIT_PART = (
    r"[^\s0-9,;:.<>~±×+-]|(?<=[A-Za-z^])(?:-[123]|[23])(?![0-9])| (?=[A-Za-z])"
    r"|(?<=/)(?:10+|1\.73|24)(?= ?[^\W\d])"
)
_WITH_UNIT = re.compile(rf"(.*?[0-9]) ?((?:{_UNIT_START})(?:{_UNIT_PART}){{0,11}})")
# Endings that make a label of a number: sample 3号, group 2组, station 1001A, 60岁以上.
_LABEL_ENDING = re.compile(r"[0-9]+[ABab]|[0-9]{16}.*|.*(?:[号號组組班区區栋棟类類型]|以[上下内])")
_BRACKETED = re.compile(rf"((?:{_CURRENCY})?) *\(([^-+]+)\)")
_POWER_OF_UNIT = {"%": -2, "‰": -3}


def _digits_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}([{thousands}' ])\d{{3}}(?:\1\d{{3}})*"
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if thousands == "," else ""
    return re.compile(rf"(?:\d*|{grouped}{lakhs})(?:[{decimal}]\d*)?")


_WITH_POINT = _digits_pattern(".", ",")
_WITH_COMMA = _digits_pattern(",", ".")
_POINT_TO_PLAIN = str.maketrans("", "", ",' ")
_COMMA_TO_PLAIN = str.maketrans(",", ".", ".' ")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt|[+-]\d\d:?(?:\d\d)?))?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d",
    r"(?:19|20)\d\d[-/](?:0?[1-9]|1[0-2])",
    r"\d{2,4}年\d\d?月(?:\d\d?日)?|\d\d?月\d\d?日",
    rf"\d\d?[-. ]*{_MONTH}(?:[-, ]*\d{{2,4}})?",
    rf"{_MONTH}[- ]\d\d?(?:\d\d|,? \d{{4}})?",
)
_DATE = re.compile(rf"(?:{'|'.join(_DAYS)})(?:[ t,]+{_CLOCK})?|{_CLOCK}", re.IGNORECASE)


class Number(NamedTuple):
    """A cell's value under each decimal mark; None where that mark does not fit."""

    point: float | None
    comma: float | None
    unit: str = ""

    @property
    def mark(self) -> str | None:
        """The decimal mark that this cell proves, if any."""
        if self.comma is None:
            return "."
        return "," if self.point is None else None

    def value(self, mark: str) -> float | None:
        return self.point if mark == "." else self.comma


def parse_number(cell: str) -> Number | None:
    """Read `-1,234.5`, `12,5 %`, `($30)` and the like, rounding only once."""
    text = cell if cell.isascii() else cell.translate(TO_ASCII)
    if text.endswith(")") and (bracketed := _BRACKETED.fullmatch(text)):
        text = f"-{bracketed[1]}{bracketed[2]}"
    match = _NUMBER.fullmatch(text.removeprefix("'"))
    if not match:
        return None
    sign, currency, late_sign, digits, exponent, suffix = match.groups("")
    if (sign and late_sign) or (currency and suffix):
        return None
    power = int(exponent or 0) + _POWER_OF_UNIT.get(suffix, 0)
    point, comma = (
        float(f"{sign}{late_sign}{digits.translate(plain)}e{power}")
        if pattern.fullmatch(digits)
        else None
        for pattern, plain in ((_WITH_POINT, _POINT_TO_PLAIN), (_WITH_COMMA, _COMMA_TO_PLAIN))
    )
    if point is None and comma is None:
        return None
    return Number(point, comma, currency or suffix)


def parse_quantity(cell: str) -> Number | None:
    """Read a number that may have any unit after it, such as `27.6 kg`."""
    if number := parse_number(cell):
        return number
    match = _WITH_UNIT.fullmatch(cell.translate(TO_ASCII)) if len(cell) < 50 else None
    if not match or is_date(cell) or _LABEL_ENDING.fullmatch(cell):
        return None
    number = parse_number(match[1])
    return number._replace(unit=match[2]) if number and not number.unit else None


def unit_key(unit: str) -> str:
    """The same for ㎡, m² and m2, for 元 and ¥, and for day and days."""
    return re.sub("(?<=[a-z]{3})s$", "", unicodedata.normalize("NFKC", unit).replace("元", "¥"))


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(cell) is not None


def is_value(cell: str) -> bool:
    """Whether the cell is a number or a date, which names and notes rarely are."""
    return parse_number(cell) is not None or is_date(cell)


def is_word(cell: str) -> bool:
    return bool(cell) and cell not in MISSING_IN_NUMBERS and not is_value(cell)


def as_written(value: object) -> str:
    """A value as people write it: 3.0 is `3`."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value).strip()


def rounding_unit(values: Iterable[float]) -> float:
    """The step of the last digit that the values were written with: 0.01 for 3.25, 1 for 300."""
    exponents = (Decimal(f"{value:.10g}").as_tuple().exponent for value in values)
    return 10.0 ** min(0, *map(int, exponents))
