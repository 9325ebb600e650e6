"""Write every pass, with its changes, graph and tables, into one HTML file to attach to a bug.

examples:
  shader-explorer report shader.dksh -o report.html
  shader-explorer report shader.bin --stage fragment --state state.json -o report.html
"""

from argparse import ArgumentParser, Namespace

from explorer.cli import common
from explorer.report.page import html_report


def add_arguments(parser: ArgumentParser) -> None:
    common.add_shader(parser)
    common.add_output(parser, "the HTML file")


def run(args: Namespace) -> int:
    translation = common.open_translation(args)
    common.write_output(args, html_report(translation).encode())
    return common.finish(translation.step().diagnostics)
