"""The shaders under cases/, each with the state that runs it and its true results."""

import json
from dataclasses import dataclass
from pathlib import Path

CASES = Path(__file__).parent / "cases"
BINARIES = {"maxwell": ("maxwell.dksh", "maxwell.cubin"), "gcn": ("gcn.bin", "gcn_llvm.bin")}


@dataclass(frozen=True)
class Case:
    binary: Path

    def __str__(self):
        return f"{self.name}/{self.binary.name}"

    @property
    def name(self):
        return self.binary.parent.name

    @property
    def isa(self):
        return "maxwell" if self.binary.stem == "maxwell" else "gcn"

    @property
    def state_path(self):
        return self.binary.with_suffix(".json")

    @property
    def state_json(self):
        return json.loads(self.state_path.read_text())

    @property
    def listing(self):
        return self.binary.with_suffix(".sass" if self.isa == "maxwell" else ".s").read_text()


def case(name, binary="maxwell.dksh"):
    return Case(CASES / name / binary)


def cases(isa=None):
    names = BINARIES[isa] if isa else BINARIES["maxwell"] + BINARIES["gcn"]
    return [Case(path) for path in sorted(p for name in names for p in CASES.glob(f"*/{name}"))]


def runnable_cases(isa=None):
    return [one for one in cases(isa) if "expect" in one.state_json]
