"""One table of patterns for each language.

The Pygments lexers are made from these tables. Views that colour hundreds of lines for a single
frame call `spans`, which reads the same tables without Pygments.
"""

import re
from enum import StrEnum
from functools import cache


class Style(StrEnum):
    PLAIN = "plain"
    OPCODE = "opcode"
    KEYWORD = "keyword"
    MODIFIER = "modifier"
    VALUE = "value"
    SPECIAL = "special"
    TYPE = "type"
    NUMBER = "number"
    LABEL = "label"
    COMMENT = "comment"


Rules = tuple[tuple[str, Style], ...]
Span = tuple[str, Style]

_NUMBER = r"-?(?:0x[0-9a-fA-F]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)"

_MAXWELL: Rules = (
    (r"/\*.*?\*/|//.*|^[0-9a-f]{4,}(?=  )", Style.COMMENT),
    (r"@!?P[0-6T]\b|\b(?:P[0-6T]|CC|SR_[\w.]+|SB\d)\b|\b[ca](?=\[)", Style.SPECIAL),
    (r"\bR(?:\d+|Z)\b", Style.VALUE),
    (r"\.L_\w+", Style.LABEL),
    (r"(?:\.[A-Za-z0-9_]+)+|\b(?:[123]D|ARRAY_\w+|CUBE)\b", Style.MODIFIER),
    (rf"{_NUMBER}|[-+]?(?:INF|[QS]?NAN)\b", Style.NUMBER),
    (
        r"(?:BR[AX]|JM[PX]|J?CAL|RET|EXIT|KIL|SSY|SYNC|PBK|BRK|PCNT|CONT|PRET|PEXIT|BAR"
        r"|P?LONGJMP)\b",
        Style.KEYWORD,
    ),
    (r"[A-Z]\w*", Style.OPCODE),
    (r"\w+", Style.PLAIN),
)

_GCN: Rules = (
    (r"//.*|;.*|^[0-9a-f]{4,}(?=  )", Style.COMMENT),
    (r"s_(?:c?branch\w*|endpgm|s(?:et|wap)pc_b64|barrier)\b", Style.KEYWORD),
    (r"(?:[sv]|ds|t?buffer|image|flat)_\w+|exp\b", Style.OPCODE),
    (r"(?:[sv]|ttmp)(?:\d+\b|\[\d+:\d+\])", Style.VALUE),
    (
        r"(?:(?:exec|vcc)(?:_lo|_hi|z)?|scc|m0|mrt[0-7z]|(?:pos|param)\d+|attr\d+\.[xyzw])\b",
        Style.SPECIAL,
    ),
    (r"L_\w+", Style.LABEL),
    (_NUMBER, Style.NUMBER),
    (r"\.?[A-Za-z_]\w*", Style.MODIFIER),
)

_IR: Rules = (
    (r";.*", Style.COMMENT),
    (r"@0x[0-9a-fA-F]+|#\d+", Style.COMMENT),
    (r"%\w+", Style.VALUE),
    (r'"(?:[^"\\]|\\.)*"|(?:true|false|undef|-?inf)\b|' + _NUMBER + r"\b", Style.NUMBER),
    (r"b\d+\b|^\w+(?=:)", Style.LABEL),
    (r"\w+(?==)|(?<=[{=])[a-z\d]\w*|(?<=, )[a-z]\w*(?=[,}])", Style.MODIFIER),
    (r"(?:jump|branch|switch|return|unreachable|phi|shader|descriptor|info)\b", Style.KEYWORD),
    (r"\.\w+", Style.TYPE),
    (r"[A-Z]\w*", Style.SPECIAL),
    (r"\w+", Style.OPCODE),
)

RULES = {"ir": _IR, "maxwell": _MAXWELL, "gcn": _GCN}


def spans(language: str, line: str) -> list[Span]:
    """Cut a line into pieces that join to give it again. An unknown language is plain text."""
    if language not in RULES:
        return [(line, Style.PLAIN)]
    rules = RULES[language]
    pieces: list[Span] = []
    position = 0
    for match in _scanner(language).finditer(line):
        if match.start() > position:
            pieces.append((line[position : match.start()], Style.PLAIN))
        pieces.append((match[0], rules[(match.lastindex or 0) - 1][1]))
        position = match.end()
    if position < len(line):
        pieces.append((line[position:], Style.PLAIN))
    return pieces


@cache
def _scanner(language: str) -> re.Pattern[str]:
    return re.compile("|".join(f"({pattern})" for pattern, _ in RULES[language]))
