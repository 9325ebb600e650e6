"""CUDA's ELF files, with one shader for each kernel."""

import io
import re
from collections.abc import Iterator
from functools import partial

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from explorer.guest.shader import Shader
from explorer.guest.state import State
from explorer.ir.diagnostics import Diagnostic
from explorer.loaders.base import Entry
from explorer.loaders.binary import Malformed, Unrecognised, check_count, piece, unpack
from explorer.loaders.cubin_linking import Linker, Section
from explorer.loaders.source import Source

_ARCHITECTURES = range(50, 63)
"""Pascal keeps Maxwell's encoding."""
_CONSTANTS = re.compile(r"\.nv\.constant([1-9]\d?)(?:\.(.*))?")
"""Bank 0 is left out: it is only room for the parameters, which the driver fills in."""
_MOST_SECTIONS = 1 << 16
_SIZED_VALUE = 4
_REQUIRED_BLOCK_SIZE = 0x10
_STACK_SIZES = (0x11, 0x12, 0x23)


class _Cubin:
    def __init__(self, source: Source) -> None:
        self.source = source
        try:
            elf = ELFFile(io.BytesIO(source.data))
            _check_architecture(elf)
            check_count(elf.num_sections(), _MOST_SECTIONS, "sections")
            self.numbered = [
                Section(each.name, each["sh_offset"], each["sh_size"], each["sh_info"])
                for each in elf.iter_sections()
            ]
        except (ELFError, ArithmeticError, AssertionError, ValueError, RecursionError) as error:
            raise Malformed(f"truncated or damaged ELF file: {error}") from None
        self.sections = {each.name: each for each in self.numbered}

    def data(self, name: str) -> bytes:
        _, offset, size, _ = self.sections.get(name, Section(name, 0, 0, 0))
        return piece(self.source.data, offset, size, f"section {name}")

    def load(self, kernel: str) -> Shader:
        linker = Linker(self.numbered, self.data)
        code, state = linker.linked(f".text.{kernel}"), self._state(kernel, linker)
        messages = (f"some addresses in {name} are not filled in" for name in linker.unlinked)
        notes = (Diagnostic("warning", "unlinked-code", None, each) for each in messages)
        shader = Shader(self.source.name, "maxwell", code, "compute", "cuda", state=state)
        return shader._replace(diagnostics=tuple(notes))

    def _state(self, kernel: str, linker: Linker) -> State:
        banks = filter(None, map(_CONSTANTS.fullmatch, self.sections))
        shared = self.sections.get(f".nv.shared.{kernel}")
        block = dict(_attributes(self.data(f".nv.info.{kernel}"))).get(_REQUIRED_BLOCK_SIZE)
        return State(
            local_size=unpack("3I", block, 0, "the block size") if block else None,
            shared_size=shared.size if shared else 0,
            local_memory_size=self._stack_size(kernel),
            constant_buffers={
                int(bank[1]): linker.linked(bank[0]) for bank in banks if bank[2] in (None, kernel)
            },
            memory=linker.memory(),
        )

    def _stack_size(self, kernel: str) -> int:
        symbol = self.sections[f".text.{kernel}"].info & 0xFFFFFF
        sizes = (
            unpack("2I", value, 0, "a stack size")
            for attribute, value in _attributes(self.data(".nv.info"))
            if attribute in _STACK_SIZES
        )
        # A recursive kernel's stack has no bound, which is written as all ones.
        return max((size for of, size in sizes if of == symbol and size != 0xFFFFFFFF), default=0)


def read(source: Source) -> list[Entry]:
    cubin = _Cubin(source)
    kernels = [name.removeprefix(".text.") for name in cubin.sections if name.startswith(".text.")]
    return [Entry(partial(cubin.load, kernel), kernel, "compute") for kernel in kernels]


def _check_architecture(elf: ELFFile) -> None:
    if elf["e_machine"] != "EM_CUDA":
        raise Unrecognised(f"an ELF file for {elf['e_machine']}, not a cubin")
    shift = 8 if elf["e_ident"]["EI_ABIVERSION"] >= 8 else 0
    if (architecture := elf["e_flags"] >> shift & 0xFF) not in _ARCHITECTURES:
        raise Malformed(
            f"a cubin for sm_{architecture}, which is not Maxwell or Pascal (sm_50 to sm_62)"
        )


def _attributes(info: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(info):
        form, attribute, size = unpack("BBH", info, at, "a kernel attribute")
        at += 4
        if form == _SIZED_VALUE:
            yield attribute, piece(info, at, size, "a kernel attribute")
            at += size
