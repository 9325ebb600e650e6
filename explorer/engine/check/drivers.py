"""The emitted code as the last steps of a check."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from explorer.backends.emitted import Language
from explorer.engine.check.trial import APPROXIMATION, Finding, Trial, symptom_of
from explorer.execute.comparison import differing, without
from explorer.execute.definedness import Mask
from explorer.execute.host.liberties import LIBERAL_HANDLERS
from explorer.execute.host.runner import DriverUnavailable, run_on_driver
from explorer.execute.results import Results
from explorer.execute.storage import Storage
from explorer.execute.world import DISCARDED, Output, World
from explorer.guest.formats import FORMATS
from explorer.guest.state import Texture
from explorer.ir.diagnostics import InputError
from explorer.ir.meaning.arrays import Array

_LANGUAGES: tuple[Language, ...] = ("glsl", "spirv")
_DOUBTFUL = ("approximate", "lane-may-be-missing", "no-such-input", "assumed-format")


def judge_emitted_code(trial: Trial, last: World) -> Iterator[tuple[str, Finding]]:
    """There is no step for a language that nothing here can run the stage in."""
    with ThreadPoolExecutor() as pool:
        findings = list(pool.map(partial(_judge, trial, last), _LANGUAGES))
    return ((name, each) for name, each in zip(_LANGUAGES, findings, strict=True) if each)


def _judge(trial: Trial, last: World, language: Language) -> Finding | None:
    if last.stopped or last.erratic:
        return None  # what the interpreter did not finish soundly might hang a GPU
    try:
        results = run_on_driver(last.program, trial.state, language, trial.code)
    except DriverUnavailable:
        return None
    except InputError as error:
        return Finding("unknown", str(error))
    if errors := [each for each in results.diagnostics if each.severity == "error"]:
        return Finding("unknown", errors[0].message)
    after = _as_world(results, last, trial)
    finding = trial.judge(last, after, APPROXIMATION)
    if not finding.words:
        return finding._replace(reason=finding.reason or f"on {results.driver}")
    doubts = [each for each in results.diagnostics if each.code in _DOUBTFUL]
    if doubts := doubts or list(last.diagnostics):
        return Finding("unknown", f"results differ, but {doubts[0].message}")
    liberal = trial.rerun(last, LIBERAL_HANDLERS)
    words = without(finding.words, differing(last, liberal))
    if not words or liberal.erratic or liberal.stopped:
        return Finding("unknown", "only results that a driver is free to compute otherwise differ")
    symptom = symptom_of(last, after, words)
    return Finding("different", f"on {results.driver}, {symptom}", symptom, words)


def _as_world(results: Results, like: World, trial: Trial) -> World:
    """The outputs that a driver cannot give back are taken as they are."""
    pairs = zip(results.textures, like.texels, strict=True)
    textures = tuple(_rounded_alike(texture, texels.content()) for texture, texels in pairs)
    state = trial.state._replace(memory=results.memory, textures=textures)
    world = World(like.program, state, trial.code)
    world.outputs = dict(like.outputs)
    for name, rows in results.outputs.items():
        blank = [0] * Output(name).components
        for output, words in (
            (Output(name), [row or blank for row in rows]),
            (DISCARDED, [[row is None] for row in rows]),
        ):
            shown = np.where(_reaches_target(like, output), words, _rows(like, output))
            world.outputs[output] = Storage(4 * shown.size, shown.astype(np.uint32).tobytes())
    return world


def _rows(world: World, output: Output) -> Array:
    return world.held(output).words().value.reshape(-1, output.components)


def _reaches_target(world: World, output: Output) -> Mask:
    """The rows that the stages after the shader leave alone.

    They drop a pixel whose sample mask lacks the one sample, clamp depth, and ignore a depth that
    comes after early tests.
    """
    mask = world.held(Output("sample_mask")).words()
    reaches: Mask = ((mask.value | mask.undefined_bits) & 1 != 0)[:, None]
    if output.attribute == "depth":
        depth = _rows(world, output).view(np.float32)
        reaches &= (depth >= 0) & (depth <= 1) & (not world.program.header.early_tests)
    return reaches


def _rounded_alike(texture: Texture, expected: bytes) -> Texture:
    """A driver may store a float as either neighbour in a narrow format."""
    format = FORMATS[texture.format]
    if format.is_integer or format.widths[0] == 32 or texture.data == expected:
        return texture
    got, want = (
        np.frombuffer(each, np.uint8).reshape(-1, format.size) for each in (texture.data, expected)
    )
    bits = [np.unpackbits(each, axis=1, bitorder="little").astype(int) for each in (got, want)]
    is_near = np.ones(len(got), bool)
    for channel in np.split(bits[0] - bits[1], np.cumsum(format.widths[:-1]), axis=1):
        is_near &= np.abs(channel @ (1 << np.arange(channel.shape[1]))) <= 1
    return texture._replace(data=np.where(is_near[:, None], want, got).tobytes())
