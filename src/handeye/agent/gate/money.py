"""Sums of money as screens write them. Where a sum can be read in two ways, the larger reading counts."""

import re
from decimal import Decimal
from typing import NamedTuple

from handeye.agent.gate.words import AMOUNTS

_SYMBOLS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "CNY": "¥", "RMB": "¥", "￥": "¥", "元": "¥", "円": "JPY"}
_CODES = "USD|EUR|GBP|CNY|RMB|JPY|CHF|CAD|AUD|NZD|HKD|SGD|TWD|INR|KRW|BRL|MXN|RUB|SEK|NOK|DKK|PLN|CZK|TRY|ZAR|AED"
_CURRENCY = rf"(?<![A-Z])(?:[A-Z]{{1,2}}\$|(?:{_CODES})(?![A-Z]))|[$€£¥￥₹₩₽元円]"
_NUMBER = (
    r"(?<![\d.,])\d(?:[\d.,']{0,20}\d)?(?:\s\d{3}(?:[.,]\d+)?(?!\d)){0,4}(?:\s?(?:million|[kKM千万亿])(?![A-Za-z]))?"
)
_SUM = re.compile(rf"({_CURRENCY})\s?({_NUMBER})|({_NUMBER})\s?({_CURRENCY})")
_MULTIPLES = {"k": 10**3, "K": 10**3, "千": 10**3, "万": 10**4, "M": 10**6, "million": 10**6, "亿": 10**8}
_TOTAL_REACH = 40  # characters from the word to the end of its sum


class Money(NamedTuple):
    amount: Decimal
    currency: str


def _number(text: str) -> Decimal:
    whole, cents, multiple = re.findall(r"^(.*?)(?:[.,](\d{1,2}))?\s?(\D*)$", text, re.DOTALL)[0]
    digits = re.sub(r"\D", "", whole)
    return Decimal(f"{digits}.{cents}" if cents else digits) * _MULTIPLES.get(multiple, 1)


def numbers_in(text: str) -> list[Decimal]:
    return [_number(found) for found in re.findall(_NUMBER, text)]


def sums_in(text: str) -> list[Money]:
    found = ((match[1] or match[4], match[2] or match[3]) for match in _SUM.finditer(text))
    return [Money(_number(number), _SYMBOLS.get(currency, currency)) for currency, number in found]


def has_total(text: str) -> bool:
    """Whether a sum follows a word such as "total"."""
    return any(_SUM.search(text, word.end(), word.end() + _TOTAL_REACH) for word in AMOUNTS.finditer(text))


def is_a_sum(text: str) -> bool:
    return _SUM.fullmatch(text.strip()) is not None
