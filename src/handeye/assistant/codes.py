"""One-time codes, which are never stored or shown to a model."""

import itertools
import re
from collections.abc import Sequence

from handeye.agent.gate.words import plain

_NAMED = re.compile(
    r"(?<![a-z])(otp|m?tan(?= ?[:\d])|2fa|passcode|one.?time (\w+ )?(code|password|pin|link)|magic link"
    r"|(temporary|initial) (password|pin)|(?:password|passphrase)(?=:| is:| is \S*\d)"
    r"|(verification|security|authentication|authori[sz]ation|activation|log.?in|sign.?in|recovery|reset|guard|sms)"
    r" (code|pin|number|link|token))(?![a-z])|c[oó]digo de (verifica|seguridad|seguran)|code de (vérification|sécurité)"
    r"|(bestätigungs|sicherheits|verifizierungs)code|codice di (verifica|sicurezza)|код подтверждения"
    r"|(验证|驗證|校验|动态|認證|认证|安全|登录|激活|授权)(密?[码碼]|口令)|(一次性|临时|初始)密[码碼]|密[码碼][是为為:]"
    r"|(認証|確認)コード|ワンタイム|인증 ?번호",
    re.IGNORECASE,
)
_HINTED = re.compile(
    r"code|\bpin\b|password|token|verif|authenticat|(log|sign).?in|(not|never|n['’]t) share|c[oó]digo|codice|код"
    r"|(?<![号號尺条页])[码碼]|口令|登录|泄露|コード|코드",
    re.IGNORECASE,
)
# Not part of a word, a sum, a date or a time.
_DIGITS = re.compile(
    r"(?<![\w$€£¥])(?<!\d[.,:/-])(\d{3,4}[ -]\d{3,4}|\d{4,10}|\d\d?(?: \d\d?){2,7})(?![\w元年]|[.,:/-]\d)", re.ASCII
)
_MIXED = re.compile(r"\b(?=[A-Za-z-]{0,11}\d|[A-Z]{3,5}-?[A-Z]{2,5}\b)[A-Za-z\d][A-Za-z\d-]{3,11}\b", re.ASCII)
_OTHER_CODES = "".join(f"(?<!{kind} )" for kind in ("booking", "reference", "flight", "promo", "error", "postal"))
# Letters and digits also name flights and bookings, so these count only where the words point at them.
_POINTED_AT = re.compile(
    rf"(?i:{_OTHER_CODES}\b(?:code|pin|token)(?: is)?:? |输入 ?)({_MIXED.pattern})"
    rf"|({_MIXED.pattern})(?i: to (?:sign|log|verify|confirm)| is your (?:\w+ )?{_OTHER_CODES}code)",
    re.ASCII,
)
# Lines, also within JSON, and its objects: one word such as "token" must not hide every number of a long answer.
_BREAKS = re.compile(r"(\n|\\[nr]|[{}])")


def is_about_a_code(text: str) -> bool:
    """Such a notification is dropped whole, so the form of its code does not matter."""
    return _NAMED.search(plain(text)) is not None


def codes_in(texts: Sequence[str]) -> set[str]:
    """What may be codes, in texts that stand one after another. A code is often apart from the words that name it."""
    found: set[str] = set()
    for before, text in itertools.pairwise(["", *map(plain, texts)]):
        around = f"{before} {text}" if len(text) <= 12 else text
        if _NAMED.search(around):
            found.update(_MIXED.findall(text), _DIGITS.findall(text))
        elif _HINTED.search(around):
            found.update(map("".join, _POINTED_AT.findall(text)), _DIGITS.findall(text))
    return found


def without_codes(title: str, text: str) -> tuple[str, str]:
    """Of a notification that is not plainly about a code, and may hold one all the same."""
    codes = codes_in([f"{title} {text}"]) | {each for each in map(plain, (title, text)) if _DIGITS.fullmatch(each)}
    if codes:
        title, text = plain(title), plain(text)
    for code in sorted(codes, key=len, reverse=True):
        title, text = title.replace(code, "••••"), text.replace(code, "••••")
    return title, text


def hide_codes(output: str) -> str:
    """Of a tool or a command. Lines without a code stay as they are."""
    parts = _BREAKS.split(output)
    if not (codes := codes_in([part for part in parts[::2] if part.strip()])):
        return output
    code = re.compile(rf"(?<!\d)(?:{'|'.join(map(re.escape, sorted(codes, key=len, reverse=True)))})(?!\d)")
    return "".join(code.sub("{{hidden}}", text) if code.search(text := plain(part)) else part for part in parts)
