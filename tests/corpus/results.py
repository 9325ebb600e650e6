"""Holds the results of a run against a case's true ones."""

import struct

import pytest

ELEMENTS = {"f32": "<f", "f64": "<d", "u32": "<I", "s32": "<i", "u8": "B"}


def assert_true_results(results, state):
    """`results` is what `run --json` prints, and `state` a case's state file."""

    def compare(data, kind, true):
        ours = [value for (value,) in struct.iter_unpack(ELEMENTS[kind], data)]
        assert len(ours) == len(true)
        tolerance = state["tolerance"]
        for index, (got, want) in enumerate(zip(ours, true, strict=True)):
            slack = tolerance["abs"] + tolerance["rel"] * abs(want) if "f" in kind else kind == "u8"
            if got != want and not abs(got - want) <= slack:
                pytest.fail(f"element {index} is {got}, not {want}")

    for section in ("memory", "textures"):
        after = {each.get("handle", each.get("address")): each["data"] for each in results[section]}
        for want in state["expect"][section]:
            true = struct.iter_unpack(ELEMENTS[want["as"]], bytes.fromhex(want["data"]))
            data = bytes.fromhex(after[want.get("handle", want.get("address"))])
            compare(data, want["as"], [value for (value,) in true])
    for name, want in state["expect"]["outputs"].items():
        for words, true in zip(results["outputs"][name], want["values"], strict=True):
            assert (words is None) == (true is None)
            if true is not None:
                compare(struct.pack(f"<{len(true)}I", *words[: len(true)]), want["as"], true)
