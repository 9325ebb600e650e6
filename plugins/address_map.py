"""Writes what became of each guest instruction, for scripts that line up two translators.

shader-explorer emit shader.dksh -o map.json --plugin address_map
"""

import json

from explorer.plugin import Registry, Step, format_inst


def write_map(step: Step) -> bytes:
    by_address: dict[int, list[str]] = {}
    for inst in step.program:
        for address in inst.origin.addresses:
            by_address.setdefault(address, []).append(format_inst(inst))
    rows = [{"address": address, "ir": by_address[address]} for address in sorted(by_address)]
    return json.dumps(rows, indent=1).encode()


def register(registry: Registry) -> None:
    registry.add_exporter(".json", write_map, "the IR of each guest address")
