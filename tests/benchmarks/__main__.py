"""Measures every speed budget in one run and prints a Markdown table.

python -m tests.benchmarks [GROUP...]      groups: emit, check, window, layout, growth, batch
"""

import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import explorer
from tests.benchmarks.batch import list_cache, two_core_gain
from tests.benchmarks.growth import SIZES
from tests.corpus import CASES, case
from tests.graph.shapes import SAMPLES

REPEATS = 5
BINARIES = {"Maxwell": "maxwell.dksh", "GCN": "gcn.bin"}
COMMAND = [sys.executable, "-m", "explorer"]


class Row(NamedTuple):
    work: str
    figures: list[float]
    """One for each instruction set, or a single one for both."""
    must: float
    goal: float | None = None
    at_least: bool = False

    def meets(self, limit):
        return min(self.figures) >= limit if self.at_least else max(self.figures) <= limit

    def __str__(self):
        verdict = "met" if self.meets(self.must) else "**missed**"
        if self.goal is not None and self.meets(self.goal):
            verdict = "goal met"
        figures = [f"{figure:.3g}" for figure in self.figures] + [""]
        limits = [f"{limit:g}" if limit else "" for limit in (self.must, self.goal)]
        return "| " + " | ".join([self.work, *figures[:2], *limits, verdict]) + " |"


def process(command):
    """The wall time in seconds and the peak memory in MiB."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


class Bench:
    def __init__(self, scratch):
        self.scratch = scratch
        self.units = []

    def unit(self, repeats=REPEATS):
        """Taken afresh beside each measurement, since a machine's speed drifts."""
        source = CASES / "uber_large" / "source.comp"
        command = ["glslangValidator", "-V", source, "-o", self.scratch / "unit.spv"]
        self.units.append(statistics.median(process(command)[0] for _ in range(repeats)))
        return self.units[-1]

    def command(self, name, shader, *arguments):
        """The median time in units, and the peak memory in MiB."""
        line = [*COMMAND, name, shader.binary, "--state", shader.state_path, *arguments]
        runs = [(self.unit(1), *process(line)) for _ in range(REPEATS)]
        units = statistics.median(seconds / unit for unit, seconds, _ in runs)
        return units, max(peak for *_, peak in runs)


def measured_by(module, *arguments, repeats=3):
    """The median of each figure that a benchmark module prints."""
    command = [sys.executable, "-m", f"tests.benchmarks.{module}", *map(str, arguments)]
    runs = [json.loads(subprocess.check_output(command).splitlines()[-1]) for _ in range(repeats)]
    figures = [key for key, value in runs[0].items() if not isinstance(value, dict)]
    return {key: statistics.median(run[key] for run in runs) for key in figures}


def both(name):
    return [case(name, binary) for binary in BINARIES.values()]


def emit(bench):
    budgets = {"pbr_point_lights": (2, 1.3), "uber_medium": (4, 1.5), "uber_large": (19, 4.8)}
    for name, limits in budgets.items():
        runs = [bench.command("emit", each, "-o", bench.scratch / "out.spv") for each in both(name)]
        yield Row(f"`emit` SPIR-V, `{name}`, units", [units for units, _ in runs], *limits)
    yield Row("`emit` SPIR-V, `uber_large`, MiB", [peak for _, peak in runs], 450, 152)


def check(bench):
    runs = [bench.command("check", each) for each in both("uber_medium")]
    yield Row("`check`, `uber_medium`, units", [units for units, _ in runs], 30)


def window(bench):
    def measured(*arguments):
        before, figures, after = bench.unit(), measured_by("window", *arguments), bench.unit()
        scales = {"memory": 1, "stall": 0.001}
        return {key: each / scales.get(key, (before + after) / 2) for key, each in figures.items()}

    runs = [measured(each.binary, each.state_path) for each in both("uber_large")]
    for work, key, *limits in (
        ("Window to the first painted graph, units", "first_graph", 8, 4),
        ("Window to the first painted IR graph, units", "first_ir_graph", 8, 4),
        ("Window's memory with the whole history, MiB", "memory", 700, 350),
        ("Step to another computed pass, painted, units", "step", 0.5, 0.1),
        ("One frame of pan, zoom or scroll, units", "frame", 0.09, 0.04),
        ("Longest stall of the UI thread, ms", "stall", 100),
    ):
        yield Row(work, [run[key] for run in runs], *limits)
    nested = measured(SAMPLES / "nested_3933.json")
    yield Row("Longest stall on `nested_3933`, ms", [nested["stall"]], 100)
    yield Row("One frame on `nested_3933`, units", [nested["frame"]], 0.09, 0.04)


def layout(bench):
    times = measured_by("layout", "nested_816", repeats=1)
    ratio = times["graphviz"] / times["layered"]
    yield Row("Layout of `nested_816`, times faster than dot", [ratio], 30, 100, at_least=True)


def growth(bench):
    for axis in SIZES:
        runs = [measured_by("growth", isa.lower(), axis, repeats=1) for isa in BINARIES]
        for cost in ("time", "memory"):
            yield Row(f"Ten times the {axis}, times the {cost}", [r[cost] for r in runs], 12, 10)


def batch(bench):
    yield Row("Listing a cache of 20,000, units", [list_cache(bench.scratch) / bench.unit()], 10)
    yield Row("`batch`, two cores against one", [two_core_gain(bench.scratch)], 1.7, at_least=True)


GROUPS = {group.__name__: group for group in (emit, check, window, layout, growth, batch)}


def main(names):
    if not GROUPS.keys() >= set(names):
        sys.exit(__doc__)
    # An installed package has its bytecode.
    compileall.compile_dir(Path(explorer.__file__).parent, quiet=1)
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        print("| Work | Maxwell | GCN | Must reach | Goal | |\n|---|--:|--:|--:|--:|---|")
        for name in names or GROUPS:
            for row in GROUPS[name](bench):
                print(row, flush=True)
                missed |= not row.meets(row.must)
    if bench.units:
        print(f"\nOne unit was {min(bench.units):.2f} to {max(bench.units):.2f} s.")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
