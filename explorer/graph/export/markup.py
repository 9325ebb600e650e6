"""Puts any text safely into XML."""

import html
import re

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def escaped(text: str) -> str:
    return html.escape(printable(text))
