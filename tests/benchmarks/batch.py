"""Listing a large cache, and what a second core gives a batch. Both time whole processes."""

import subprocess
import sys
import time
from itertools import cycle, islice

from tests.corpus import cases
from tests.loaders import builders

CACHE_SIZE = 20_000
BATCH_SIZE = 600
_YUZU_STAGES = ("vertex", "tess_control", "tess_eval", "geometry", "fragment", "compute")


def _cache(folder, count):
    """A yuzu cache of the corpus's shaders. It has no index, so listing reads every record."""
    chosen = (each for each in cases("maxwell") if not each.name.startswith("uber"))
    records = []
    for shader in (builders.load(each.binary) for each in chosen if each.binary.suffix == ".dksh"):
        offsets = range(0, len(shader.state.constant_buffers.get(1, b"")), 4)
        constants = [(1, at, shader.state.constant_word(1, at)) for at in offsets]
        number, program = _YUZU_STAGES.index(shader.stage), shader.header + shader.code
        stage = builders.yuzu_stage(number, program, constants=constants, texture_slot=0)
        records.append(builders.yuzu_record(stage, key_size=24 if number == 5 else 1032))
    content = builders.yuzu_cache(*islice(cycle(records), count))
    return builders.write(folder, f"cache-{count}/vulkan.bin", content)


def _timed(*arguments):
    """Seconds, and the lines that were printed."""
    command = [sys.executable, "-m", "explorer", "batch", *map(str, arguments)]
    start = time.perf_counter()
    output = subprocess.check_output(command, text=True)
    return time.perf_counter() - start, output.splitlines()


def list_cache(folder):
    seconds, lines = _timed(_cache(folder, CACHE_SIZE), "--list")
    assert len(lines) == CACHE_SIZE
    return seconds


def two_core_gain(folder):
    cache = _cache(folder, BATCH_SIZE)
    (one, alone), (two, together) = (_timed(cache, "--jobs", jobs) for jobs in (1, 2))
    assert alone == together
    assert alone[-1].startswith(f"{BATCH_SIZE} shaders: {BATCH_SIZE} ok")
    return one / two
