"""Puts the content, the script and the styles into one page."""

import base64
import gzip
import json
from collections.abc import Iterator
from importlib.resources import files
from pathlib import PurePath
from string import Template

from explorer.engine import diff
from explorer.engine.translation import Step, Translation
from explorer.graph import metrics
from explorer.graph.export.markup import escaped
from explorer.report.content import collect
from explorer.syntax.palette import DARK, LIGHT, MONOSPACE_FAMILIES
from explorer.syntax.rules import Style
from explorer.version import __version__

LARGEST_PLAIN_CONTENT = 1_000_000
"""Bytes. More is compressed, so that the report of a large shader can still be attached."""
SCRIPTS = ("code.js", "graph.js", "report.js")


def html_report(translation: Translation) -> str:
    """Runs the passes that have not run yet."""
    translation.step()
    header = translation.header
    return Template(_asset("report.html")).substitute(
        name=escaped(PurePath(translation.shader.name).name),
        about=escaped(
            " · ".join(filter(None, (header.guest_isa, header.stage, header.guest_driver)))
        ),
        version=__version__,
        steps="\n".join(map(_step_row, translation.steps)),
        style="\n".join((*_variables(), _asset("report.css"))),
        content=_embedded(json.dumps(collect(translation), separators=(",", ":"))),
        script="\n".join(map(_asset, SCRIPTS)),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text("utf-8")


def _step_row(step: Step) -> str:
    counts = diff.counts(step.before, step.program)._asdict()
    changes = "".join(
        f'<span class="{change}">{sign}{counts[change]}</span>'
        for change, sign in diff.MARKS.items()
        if counts.get(change)
    )
    state = "failed" if step.failure else "" if changes else "idle"
    changes = '<span class="removed">failed</span>' if step.failure else changes
    return (
        f'<button class="{state}" title="{step.seconds * 1000:.1f} ms">'
        f"<b>{escaped(step.name)}</b>{changes}</button>"
    )


def _variables() -> Iterator[str]:
    dark = DARK.colours()
    for name, light in LIGHT.colours().items():
        yield f":root{{--{name}:light-dark({light},{dark[name]})}}"
    for style in Style:
        yield f".t-{style}{{color:var(--{style})}}"
    for name in ("FONT_SIZE", "LINE_HEIGHT", "TITLE_HEIGHT", "PADDING", "GUTTER", "EXEC_INDENT"):
        yield f":root{{--{name.lower()}:{getattr(metrics, name)}px}}"
    yield f":root{{--mono:{','.join(MONOSPACE_FAMILIES)}}}"


def _embedded(content: str) -> str:
    if len(content) <= LARGEST_PLAIN_CONTENT:
        return content.replace("<", "\\u003c")
    return base64.b64encode(gzip.compress(content.encode(), 6, mtime=0)).decode()
