"""Reads which sum a question asks to pay, in English or Chinese."""

import re
from decimal import Decimal

_FIGURE = r"(?<!\d)\d+(?:,\d{3}){0,4}(?:\.\d+)?"
_MONEY = re.compile(rf"[$¥￥]\s?({_FIGURE})(?:\s?元)?|({_FIGURE})\s?(?:元|dollars|usd)|({_FIGURE})(?<=\.\d\d)\b")

# The rest read a question in which every sum is written like $1234.50.
_SUM = r"\$(\d+(?:\.\d+)?)(?!\.?\d)"
_FORMER = re.compile(
    rf"(?:\b(?:(?<!total )was|from|instead of|not|(?:old|original) (?:price|total))|原价|原总价|不是)\W*{_SUM}"
)
_ALONE = (
    rf"{_SUM}(?!\s*(?:plus\b|or\b|[+/加或]|还是)|(?:[\s,;，、；]*\$[\d.]+){{2}})"  # neither a part nor one of a list
)
_CLAUSE = r"[^$,.;?()，。；？（）\n]{0,80}"
_CLAUSE_WITH_SUMS = r"(?:[^,.;?()，。；？（）\n]|\.(?=\d)){0,80}?"
_PAYING = rf"(?:\bpay|\b(?:grand|order) total(?: is)?|付款?(?:[金总]额)?[为是]?)[\s:：]*{_ALONE}"
_IN_ALL = rf"{_SUM} (?:in total|in all|altogether|total\b(?!{_CLAUSE}\$))"
_TOTAL = r"(?:\b(?:total|comes? to|now(?=\W*\$))\b|=|总[价计额]|合计|共|现价|(?:优惠|折|券)后)"
_TOTAL_IS = rf"{_TOTAL}{_CLAUSE_WITH_SUMS}(?:\bis|\bcomes to|[为是])\s*{_ALONE}"  # such as: with a $3 tip is $28
_STATEMENTS = [(_PAYING, _IN_ALL), (_TOTAL_IS,), (_TOTAL + _CLAUSE + _ALONE,), (_SUM,)]  # surest first


def count_sums(question: str) -> int:
    return len(_MONEY.findall(question.lower()))


def to_be_paid(question: str) -> Decimal | None:
    """None if it is unclear. Never several, so that a question cannot carry more than one guess."""
    words = _MONEY.sub(lambda found: "$" + "".join(found.groups("")).replace(",", ""), question.lower())
    words = _FORMER.sub(";", words)
    for patterns in _STATEMENTS:
        if sums := {Decimal(found) for pattern in patterns for found in re.findall(pattern, words)}:
            return sums.pop() if len(sums) == 1 else None
    return None
