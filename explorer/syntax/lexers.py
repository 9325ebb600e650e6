"""Pygments lexers, registered as entry points: `pygmentize -l shader-ir shader.ir`."""

from pygments.lexer import RegexLexer
from pygments.token import (
    Comment,
    Keyword,
    Name,
    Number,
    Punctuation,
    Text,
    _TokenType,
)

from explorer.syntax.rules import RULES, Style

_TOKENS = {
    Style.PLAIN: Text,
    Style.OPCODE: Name.Function,
    Style.KEYWORD: Keyword,
    Style.MODIFIER: Name.Attribute,
    Style.VALUE: Name.Variable,
    Style.SPECIAL: Name.Builtin,
    Style.TYPE: Keyword.Type,
    Style.NUMBER: Number,
    Style.LABEL: Name.Label,
    Style.COMMENT: Comment,
}


def _states(language: str) -> dict[str, list[tuple[str, _TokenType]]]:
    rules = [(pattern, _TOKENS[style]) for pattern, style in RULES[language]]
    return {"root": [*rules, (r"\s+", Text.Whitespace), (r".", Punctuation)]}


class IrLexer(RegexLexer):
    name = "Shader Explorer IR"
    aliases = ("shader-ir",)
    filenames = ("*.ir",)
    tokens = _states("ir")


class MaxwellLexer(RegexLexer):
    name = "Maxwell assembly"
    aliases = ("maxwell",)
    tokens = _states("maxwell")


class GcnLexer(RegexLexer):
    name = "GCN assembly"
    aliases = ("gcn",)
    tokens = _states("gcn")
