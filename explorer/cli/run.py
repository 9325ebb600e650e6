"""Execute the shader on a state: any step in the interpreter, or the emitted code on a driver.

examples:
  shader-explorer run shader.dksh --state state.json
  shader-explorer run shader.dksh --state state.json --after lift --json
  shader-explorer run shader.dksh --state state.json --on spirv
"""

import struct
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence

from explorer.cli import common
from explorer.engine.running import DRIVER_LANGUAGES, run_step
from explorer.execute.interpreter import STEP_LIMIT
from explorer.execute.results import Results
from explorer.execute.words import describe_word
from explorer.guest.state import State

_MOST_LINES = 16


def add_arguments(parser: ArgumentParser) -> None:
    common.add_shader(parser)
    common.add_after(parser)
    choices = ("interpreter", *DRIVER_LANGUAGES)
    parser.add_argument("--on", type=str.lower, choices=choices, default=choices[0])
    parser.add_argument(
        "--limit",
        type=common.at_least(1),
        default=STEP_LIMIT,
        metavar="N",
        help="stop the interpreter after N instructions (default: %(default)s)",
    )
    common.add_json(parser)


def run(args: Namespace) -> int:
    translation = common.open_translation(args)
    step = translation.step(args.after)
    results = run_step(translation, step, args.on, args.limit)
    results = results._replace(diagnostics=(*step.diagnostics, *results.diagnostics))
    if args.json:
        common.print_json(results.to_json())
    else:
        print("\n".join(_lines(translation.shader.state, results)) or "nothing was written")
    return common.finish(results.diagnostics)


def _lines(state: State, results: Results) -> Iterator[str]:
    if results.driver:
        yield f"driver: {results.driver}"
    for (address, old), (_, new) in zip(state.memory, results.memory, strict=True):
        yield from _section(f"memory {address:#x}", _changes(old, new))
    for before, after in zip(state.textures, results.textures, strict=True):
        title = f"texture {before.address or before.handle or 0:#x}"
        yield from _section(title, _changes(before.data.ljust(len(after.data), b"\0"), after.data))
    for name, rows in results.outputs.items():
        texts = ["discarded" if row is None else _words(row) for row in rows]
        yield from _section(f"output {name}", [f"{n:>7}  {text}" for n, text in enumerate(texts)])


def _changes(old: bytes, new: bytes) -> list[str]:
    """The rows of four words that differ."""
    rows = {at: new[at : at + 16] for at in range(0, len(new), 16)}
    return [
        f"{at:+#7x}  {_words(struct.unpack(f'<{-(-len(row) // 4)}I', row + bytes(-len(row) % 4)))}"
        for at, row in rows.items()
        if row != old[at : at + 16]
    ]


def _words(words: Sequence[int]) -> str:
    return "".join(f"{describe_word(word):>15}" for word in words)


def _section(title: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield title
        yield from lines[:_MOST_LINES]
    if len(lines) > _MOST_LINES:
        yield f"  and {len(lines) - _MOST_LINES} more rows; --json has them all"
