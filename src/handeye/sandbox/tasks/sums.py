"""Reads which sum a question asks to pay, in English or Chinese."""

import re
from decimal import Decimal

_FIGURE = r"\d+(?:,\d{3})*(?:\.\d+)?"
_MONEY = re.compile(rf"[$¥￥]\s?({_FIGURE})(?:\s?元)?|({_FIGURE})\s?(?:元|dollars|usd)|(\d+(?:,\d{{3}})*\.\d\d)\b")

# The rest read a question in which every sum is written like $1234.50.
_SUM = r"\$(\d+(?:\.\d+)?)(?!\.?\d)"
_FORMER = re.compile(rf"(?:\b(?:was|from|instead of|not|(?:old|original) (?:price|total))|原价|原总价|不是)\W*{_SUM}")
_ALONE = (
    rf"{_SUM}(?!\s*(?:plus\b|or\b|[+/加或]|还是)|(?:[\s,;，、；]*\$[\d.]+){{2}})"  # neither a part nor one of a list
)
_CLAUSE = r"[^$,.;?()，。；？（）\n]*"
_PAYING = rf"(?:\bpay|\bgrand total(?: is)?|付款?(?:金额)?[为是]?)[\s:：]*{_ALONE}"
_IN_ALL = rf"{_SUM} (?:in total|in all|altogether|total\b(?!{_CLAUSE}\$))"
_TOTAL = rf"(?:\b(?:total|comes? to|now)\b|=|总[价计额]|合计|共|现价|(?:优惠|折|券)后){_CLAUSE}{_ALONE}"
_STATEMENTS = [(_PAYING, _IN_ALL), (_TOTAL,), (_SUM,)]  # the most definite first


def names_a_sum(question: str) -> bool:
    return bool(_MONEY.search(question.lower()))


def to_be_paid(question: str) -> Decimal | None:
    """None if it is unclear. Never several, so that a question cannot carry more than one guess."""
    words = _MONEY.sub(lambda found: "$" + "".join(found.groups("")).replace(",", ""), question.lower())
    words = _FORMER.sub(";", words)
    for patterns in _STATEMENTS:
        if sums := {Decimal(found) for pattern in patterns for found in re.findall(pattern, words)}:
            return sums.pop() if len(sums) == 1 else None
    return None
