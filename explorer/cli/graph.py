"""Export a graph of the shader, as the window shows it. No display is needed.

examples:
  shader-explorer graph shader.dksh -o flow.svg
  shader-explorer graph shader.dksh -o guest.png --show guest --theme dark
  shader-explorer graph shader.dksh -o ssa.pdf --after ssa --layout graphviz
  shader-explorer graph shader.dksh -o slice.svg --after ssa --show sources --value %42
"""

from argparse import ArgumentParser, Namespace

from explorer.cli import common
from explorer.cli.why import value_id
from explorer.graph.drawing import Look
from explorer.graph.export import EXPORTERS, exporter_for
from explorer.graph.graphviz import graphviz_layout
from explorer.graph.layered import layered_layout
from explorer.graph.scene import LayoutMethod, arrange
from explorer.graph.subjects import GraphKind, Graphs, Subject
from explorer.ir.diagnostics import InputError
from explorer.syntax.palette import PALETTES

LAYOUTS: dict[str, LayoutMethod] = {"layered": layered_layout, "graphviz": graphviz_layout}


def add_arguments(parser: ArgumentParser) -> None:
    common.add_shader(parser)
    common.add_output(parser, " ".join(EXPORTERS))
    common.add_after(parser)
    for option, choices, meaning in (
        ("--show", [kind.value for kind in GraphKind], "which graph"),
        ("--layout", list(LAYOUTS), "what places the blocks"),
        ("--theme", list(PALETTES), "the colours"),
    ):
        summary = f"{meaning} (default: {choices[0]})"
        parser.add_argument(
            option, type=str.lower, choices=choices, default=choices[0], help=summary
        )
    parser.add_argument("--value", type=value_id, metavar="ID", help="for sources and uses")


def run(args: Namespace) -> int:
    kind, export = GraphKind(args.show), exporter_for(args.output)
    if kind.is_slice != (args.value is not None):
        raise InputError("--value goes with --show sources or --show uses, and they need it")
    translation = common.open_translation(args)
    guest_only = kind is GraphKind.GUEST and args.after is None
    step = translation.steps[0] if guest_only else translation.step(args.after)
    graph = Graphs(translation).build(Subject(kind, step, value=args.value))
    scene = arrange(graph, LAYOUTS[args.layout])
    common.write_output(args, export(scene, Look(PALETTES[args.theme])))
    return common.finish(step.diagnostics)
