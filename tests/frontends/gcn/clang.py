"""LLVM 22's code for kernels.cl, stored in compiled.txt with the results of the host's processor.

After changing a kernel: python -m tests.frontends.gcn.clang
"""

import ctypes
import random
import re
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

SOURCE = Path(__file__).with_name("kernels.cl")
COMPILED = SOURCE.with_name("compiled.txt")
NAMES = re.findall(r"defined\((\w+)\)", SOURCE.read_text())
LANES, CODE_ADDRESS = 24, 0x1_0020_0000
WORDS = random.Random(1).randbytes(1024)
CLANG = "clang-22 -cl-no-stdinc -cl-fp32-correctly-rounded-divide-sqrt -O2"
ENTRY = "<4 x i32> inreg %0, <4 x i32> inreg %1, ptr addrspace(1) inreg %2, i32 %3"
ATTRIBUTES = '"amdgpu-num-vgpr"="32" "denormal-fp-math-f32"="preserve-sign"'
ABSOLUTE_HALVES = {1: 0, 2: 32}


class Kernel(NamedTuple):
    results: bytes
    optimised: bytes
    unoptimised: bytes


def stored():
    rows = (line.split() for line in COMPILED.read_text().splitlines())
    return {name: Kernel(*map(bytes.fromhex, parts)) for name, *parts in rows}


def _tool(command, folder, *arguments):
    subprocess.run([*command.split(), *arguments], cwd=folder, check=True)


def _on_host(name, folder):
    _tool(f"{CLANG} -D{name} -fPIC -shared -lm -o {name}.so", folder, SOURCE)
    results = ctypes.create_string_buffer(16 * LANES)
    for lane in range(LANES):
        ctypes.CDLL(folder / f"{name}.so").entry(WORDS, results, WORDS, lane)
    return results.raw


def _as_compute_shader(name, folder):
    target = "--target=amdgcn-mesa-mesa3d -mcpu=bonaire -nogpulib"
    _tool(f"{CLANG} -D{name} {target} -S -emit-llvm -o k.ll", folder, SOURCE)
    text = (folder / "k.ll").read_text().replace("fastcc", "amdgpu_gfx")
    heading = f"define amdgpu_cs void @entry({ENTRY}) {ATTRIBUTES} {{"
    (folder / "k.ll").write_text(re.sub(r"define .*@entry\(.*", heading, text))


def _code(level, folder):
    _tool(f"llc-22 -mcpu=bonaire -O{level} -function-sections -filetype=obj k.ll", folder)
    with (folder / "k.o").open("rb") as stream:
        return _link(ELFFile(stream))


def _link(elf):
    """The entry, then the other functions and the constants. lld lacks these relocations."""
    loaded = [each for each in elf.iter_sections() if each.name.startswith((".text", ".rodata"))]
    image, starts = bytearray(), {}
    for section in sorted(loaded, key=lambda each: each.name != ".text.entry"):
        image += bytes(-len(image) % 4)
        starts[elf.get_section_index(section.name)] = len(image)
        image += section.data()
    for table in elf.iter_sections("SHT_REL"):
        for relocation in table.iter_relocations():
            symbol = elf.get_section(table["sh_link"]).get_symbol(relocation["r_info_sym"])
            at = starts[table["sh_info"]] + relocation["r_offset"]
            (addend,) = struct.unpack_from("<i", image, at)
            address = CODE_ADDRESS + starts[symbol["st_shndx"]] + symbol["st_value"] + addend
            shift = ABSOLUTE_HALVES[relocation["r_info_type"]]
            struct.pack_into("<I", image, at, address >> shift & 0xFFFFFFFF)
    return bytes(image)


def _row(name, folder):
    _as_compute_shader(name, folder)
    kernel = Kernel(_on_host(name, folder), _code(2, folder), _code(0, folder))
    return f"{name} {' '.join(part.hex() for part in kernel)}\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        COMPILED.write_text("".join(_row(name, Path(scratch)) for name in NAMES))
