"""Print the descriptor tables, the shader info and the diagnostics.

examples:
  shader-explorer info shader.dksh
  shader-explorer info dump.bin --state state.json --json
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from explorer.cli import common
from explorer.engine.descriptors import descriptor_json, descriptor_views, info_json
from explorer.passes.shader_info import facts_of


def add_arguments(parser: ArgumentParser) -> None:
    common.add_shader(parser)
    common.add_after(parser)
    common.add_json(parser)


def run(args: Namespace) -> int:
    translation = common.open_translation(args)
    step = translation.step(args.after)
    program, state = step.program, translation.shader.state
    header, info = program.header, info_json(program.facts or facts_of(program))
    if args.json:
        common.print_json(
            {
                "isa": header.guest_isa,
                "stage": header.stage,
                "driver": header.guest_driver,
                "descriptors": [descriptor_json(row, state) for row in program.descriptors],
                "info": info,
                "diagnostics": [each.to_json() for each in step.diagnostics],
            }
        )
        return common.status_of(step.diagnostics)
    guest = f"{header.isa} {header.stage} shader, {header.driver} conventions"
    print(f"imported {header.stage} shader" if translation.shader.final else guest)
    views = list(descriptor_views(program, state))
    width = max((len(view.source) for view in views), default=0)
    descriptors = [
        f"{view.row:<3}{view.descriptor.kind:16}{view.descriptor.status:10}{view.source:{width}}  "
        + "; ".join(filter(None, (view.details, view.value)))
        for view in views
    ]
    facts = [
        f"{name}: {', '.join(map(str, found))}" if isinstance(found, list) else name
        for name, found in info.items()
        if found
    ]
    sections: dict[str, Sequence[object]] = {
        "descriptors": descriptors,
        "info": facts,
        "diagnostics": step.diagnostics,
    }
    for title, lines in sections.items():
        print(f"\n{title}", *(f"  {line}".rstrip() for line in lines or ["none"]), sep="\n")
    return common.status_of(step.diagnostics)
