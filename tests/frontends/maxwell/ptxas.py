"""ptxas 12's code for the PTX in these tests, stored in compiled.txt under a hash of the source.

After changing a program: python -m tests.frontends.maxwell.ptxas PTXAS
"""

import subprocess
import sys
import tempfile
from functools import cache
from hashlib import sha256
from pathlib import Path

from elftools.elf.elffile import ELFFile

from tests.frontends.maxwell import kernels, programs, texture_kernels

COMPILED = Path(__file__).with_name("compiled.txt")
PREAMBLE = ".version 7.0\n.target sm_53\n.address_size 64\n"


def _key(ptx):
    return sha256(ptx.encode()).hexdigest()[:12]


@cache
def _stored():
    rows = (line.split(",") for line in COMPILED.read_text().splitlines())
    return {key: (bytes.fromhex(code), bytes.fromhex(literals)) for key, code, literals in rows}


def compiled(ptx):
    """The code of the entry called `kernel`, and its c[2]."""
    return _stored()[_key(ptx)]


def _compile(ptxas, ptx):
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "kernel.ptx"), Path(folder, "kernel.cubin")
        source.write_text(PREAMBLE + ptx)
        subprocess.run([ptxas, "-arch=sm_53", source, "-o", cubin], check=True)
        with cubin.open("rb") as file:
            sections = {each.name: each.data().hex() for each in ELFFile(file).iter_sections()}
    return f"{_key(ptx)},{sections['.text.kernel']},{sections.get('.nv.constant2.kernel', '')}\n"


if __name__ == "__main__":
    everything = (*kernels.KERNELS, *programs.PROGRAMS, *texture_kernels.KERNELS)
    COMPILED.write_text("".join(_compile(sys.argv[1], each.ptx) for each in everything))
