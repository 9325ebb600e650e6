"""Print the guest listing. Addresses count bytes from the first code word.

examples:
  shader-explorer disasm shader.dksh
  shader-explorer disasm dump.bin --isa gcn --stage compute --json
"""

from argparse import ArgumentParser, Namespace

from explorer.cli import common
from explorer.engine.translation import Translation
from explorer.frontends.listing import Line, Listing


def add_arguments(parser: ArgumentParser) -> None:
    common.add_shader(parser)
    common.add_json(parser)


def run(args: Namespace) -> int:
    translation = common.open_translation(args)
    listing = translation.listing if translation.shader.code else _stored_listing(translation)
    if args.json:
        common.print_json(
            [
                {
                    "address": line.address,
                    "text": line.text,
                    "bytes": line.raw.hex(),
                    "reached": line.address not in listing.unreached,
                }
                for line in listing.lines
            ]
        )
    else:
        for line in listing.lines:
            regions = "| " * listing.exec_depth.get(line.address, 0)
            remark = "  // unreached" if line.address in listing.unreached else ""
            print(f"{line.address:04x}:  {regions}{line.text}{remark}")
        print(f"// end: {listing.end_reason}")
    return common.finish(translation.steps[0].diagnostics)


def _stored_listing(translation: Translation) -> Listing:
    """IR text and imports hold no guest code, so their own instructions stand for it."""
    from explorer.ir.text.printer import format_inst

    program = translation.steps[0].program
    lines = (Line(inst.address or 0, b"", inst.op.family, format_inst(inst)) for inst in program)
    return translation.listing._replace(lines=tuple(lines))
