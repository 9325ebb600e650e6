"""Each file asks for far more than it may have, and is refused under a cap on memory and time."""

import struct
import subprocess
import sys
import zipfile

import brotli
import pytest

from tests.loaders import builders
from tests.loaders.builders import COMPUTE, VERTEX, words, write, zipped

MEMORY_CAP = 400 << 20
PROCESSOR_SECONDS_CAP = 30
CAPPED = f"""
import sys
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_AS, ({MEMORY_CAP}, {MEMORY_CAP}))
    resource.setrlimit(resource.RLIMIT_CPU, ({PROCESSOR_SECONDS_CAP}, {PROCESSOR_SECONDS_CAP}))
from explorer.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


def capped(*arguments):
    command = [sys.executable, "-c", CAPPED, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def sparse(folder, start, size):
    path = write(folder, "a.bin", start)
    with path.open("r+b") as stream:
        stream.truncate(size)
    return path


def claiming(size, count=1):
    """A zip whose directory says that each member unpacks to `size`."""
    data = zipped({f"{number}.ash": COMPUTE for number in range(count)})
    return data.replace(words(len(COMPUTE)), words(size))


def nested(depth):
    data = zipped({"a.ash": COMPUTE})
    for _ in range(depth - 1):
        data = zipped({"a.zip": data})
    return data


def ryujinx_entry(folder, code_size, block):
    write(folder, "guest.data", block)
    return write(folder, "guest.toc", b"TOCG".ljust(32, b"\0") + words(0, code_size, 0, 0))


def holding(content):
    return lambda folder: write(folder, "a.bin", content())


REFUSED = {
    "container": (lambda f: sparse(f, b"yuzucach", 5 << 30), "over the limit of 4,096 MiB"),
    "whole file": (lambda f: sparse(f, b"DKSH", 1 << 30), "over the limit of 256 MiB"),
    "bare code": (lambda f: sparse(f, COMPUTE, 1 << 30), "over the limit of 2 MiB"),
    "text": (lambda f: sparse(f, b"shader isa=gcn\n", 200 << 20), "over the limit of 64 MiB"),
    "code in a module": (holding(lambda: builders.dksh((5, COMPUTE * 5000))), "limit of 2 MiB"),
    "lines": (holding(lambda: "b0:\n" + "return\n" * 1_100_000), "more lines than the limit"),
    "instructions": (
        holding(lambda: words(0x07230203, 0, 0, 0, 0) + words(1 << 16) * 1_100_000),
        "more instructions than the limit",
    ),
    "descriptors": (
        holding(lambda: "shader isa=gcn\ndescriptor sampler count=4000000000\nreturn"),
        "count is over the limit",
    ),
    "programs": (holding(lambda: b"DKSH" + words(24, 0, 0, 24, 1 << 31)), "the program table"),
    "variations": (
        holding(lambda: b"BNSH".ljust(0x7C, b"\0") + struct.pack("<IQ", 1 << 31, 0)),
        "the variation table",
    ),
    "member": (holding(lambda: claiming(1 << 30)), "over the limit of 512 MiB"),
    "all members": (holding(lambda: claiming(500 << 20, 9)), "over the limit of 4,096 MiB"),
    "method": (holding(lambda: zipped({"a.ash": COMPUTE}, zipfile.ZIP_BZIP2)), "unpack it first"),
    "nesting": (holding(lambda: nested(4)), "more zips inside each other than the limit of 3"),
    "cache entry": (lambda f: ryujinx_entry(f, 1 << 31, b"\0"), "over the limit of 2 MiB"),
    "cache entries": (
        lambda f: write(f, "guest.data", "") and sparse(f, b"TOCG", 100 << 20),
        "more entries than the limit",
    ),
}


@pytest.mark.parametrize(("make", "cause"), REFUSED.values(), ids=REFUSED)
def test_past_a_limit_a_file_is_refused(tmp_path, make, cause):
    run = capped("disasm", make(tmp_path))
    assert run.returncode == 2
    assert cause in run.stderr


def test_nesting_up_to_the_limit_opens(tmp_path):
    assert builders.load(write(tmp_path, "a.zip", nested(3))).code == COMPUTE


def test_overlapping_nvn_control_sections_are_not_each_copied(tmp_path):
    run = capped("disasm", write(tmp_path, "a.bin", words(0x98761234) * 400_000))
    assert (run.returncode, "holds no code" in run.stderr) == (2, True)


def test_no_more_is_unpacked_than_an_entry_declares(tmp_path):
    packer = brotli.Compressor(quality=1)
    pieces = [packer.process(VERTEX), *(packer.process(bytes(1 << 24)) for _ in range(32))]
    block = b"\2" + b"".join(pieces) + packer.finish()
    run = capped("disasm", ryujinx_entry(tmp_path, len(VERTEX), block))
    assert run.returncode == 0
    assert "EXIT" in run.stdout


SLOW_TO_SCAN = {
    "blanks": "b0:\nreturn" + " " * 1_000_000 + "\n?",
    "quotes": "b0:\ninfo x detail=" + '"\\' * 300_000,
    "an opcode": "Block $0\n%1 = " + "Atomic" * 300_000,
    "overlapping records": b"yuzucach".ljust(12, b"\1")
    + (words(1, 1 << 20).ljust(68, b"\0") + words(5)) * 40_000,
}


@pytest.mark.parametrize("content", SLOW_TO_SCAN.values(), ids=SLOW_TO_SCAN)
def test_no_scan_starts_again_at_every_place(tmp_path, content):
    run = capped("info", write(tmp_path, "a.bin", content))
    assert run.returncode == 2
    assert "internal error" not in run.stderr
    assert len(run.stderr) < 2000
