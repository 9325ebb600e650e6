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
_STRING = r'"(?:[^"\\]|\\.)*"'

_MAXWELL: Rules = (
    (r"/\*.*?\*/|//.*|^[0-9a-f]{4,}(?=  )", Style.COMMENT),
    (r"@!?P[0-6T]\b|\b(?:P[0-6TR]|CC|SR_[\w.]+|SB\d)\b|\b[ca](?=\[)", Style.SPECIAL),
    (r"\bR(?:\d+|Z)\b", Style.VALUE),
    (r"\.L_\w+", Style.LABEL),
    (r"(?:\.[A-Za-z0-9_]+)+|\b(?:[123]D|ARRAY_\w+|CUBE)\b", Style.MODIFIER),
    (rf"{_NUMBER}|[-+]?(?:INF|[QS]?NAN)\b", Style.NUMBER),
    (r"(?<=, )[A-Z]\w*", Style.MODIFIER),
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
    (
        r"(?:src_)?(?:(?:exec|vcc|flat_scratch|t[bm]a)(?:_lo|_hi|z)?|scc|m0)\b"
        r"|(?:mrt[0-7z]|(?:pos|param)\d+|attr\d+\.[xyzw])\b",
        Style.SPECIAL,
    ),
    (r"(?:[sv]|ds|t?buffer|image|flat)_\w+|exp\b", Style.OPCODE),
    (r"(?:[sv]|ttmp)(?:\d+\b|\[\d+:\d+\])", Style.VALUE),
    (r"L_\w+", Style.LABEL),
    (_NUMBER, Style.NUMBER),
    (r"\.?[A-Za-z_]\w*", Style.MODIFIER),
)

_IR: Rules = (
    (r";.*", Style.COMMENT),
    (r"@0x[0-9a-fA-F]+|#\d+", Style.COMMENT),
    (r"%\w+", Style.VALUE),
    (rf"{_STRING}|(?:true|false|undef|-?inf|{_NUMBER})\b", Style.NUMBER),
    (r"b\d+\b|^\w+(?=:)", Style.LABEL),
    (r"\w+(?==)|(?<=[{=])[a-z\d]\w*|(?<=, )[a-z]\w*(?=[,}])", Style.MODIFIER),
    (r"(?:jump|branch|switch|return|unreachable|phi|shader|descriptor|info)\b", Style.KEYWORD),
    (r"\.\w+", Style.TYPE),
    (r"[A-Z]\w*", Style.SPECIAL),
    (r"\w+", Style.OPCODE),
)

_GLSL: Rules = (
    (r"//.*|/\*.*?\*/", Style.COMMENT),
    (r"^\s*#.*", Style.MODIFIER),
    (
        r"(?:if|else|for|while|do|switch|case|default|break|continue|return|discard|layout|in|out"
        r"|uniform|buffer|shared|const|precise|flat|patch|readonly|writeonly|coherent|struct)\b",
        Style.KEYWORD,
    ),
    (
        r"(?:void|bool|double|(?:u?int|float)(?:\d+_t)?|[a-z]?\d*(?:vec|mat)[234]"
        r"|[iu]?(?:sampler|image|texture)(?:[123]D|Cube|Buffer)\w*)\b",
        Style.TYPE,
    ),
    (rf"{_NUMBER}[uUlLfFhH]*|(?:true|false)\b", Style.NUMBER),
    (r"gl_\w+", Style.SPECIAL),
    (r"\w+(?=\()", Style.OPCODE),
    (r"\w+", Style.VALUE),
)

_SPIRV: Rules = (
    (r";.*", Style.COMMENT),
    (r"%\w+", Style.VALUE),
    (r"Op(?:Label|Branch\w*|Switch|Return\w*|Kill|Phi|\w+Merge|Function\w*)\b", Style.KEYWORD),
    (r"OpType\w+", Style.TYPE),
    (r"Op\w+", Style.OPCODE),
    (rf"{_STRING}|{_NUMBER}\b", Style.NUMBER),
    (r"\w+", Style.MODIFIER),
)

_JSON: Rules = (
    (rf"{_STRING}(?=\s*:)", Style.OPCODE),
    (_STRING, Style.LABEL),
    (_NUMBER, Style.NUMBER),
    (r"(?:true|false|null)\b", Style.KEYWORD),
)

RULES = {"ir": _IR, "maxwell": _MAXWELL, "gcn": _GCN, "glsl": _GLSL, "spirv": _SPIRV, "json": _JSON}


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
