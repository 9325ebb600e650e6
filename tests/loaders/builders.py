"""Writes each container from its description, around code from the corpus."""

import io
import struct
import subprocess
import tempfile
import zipfile
import zlib
from pathlib import Path

import brotli

from explorer.loaders.base import Hints
from explorer.loaders.builtin import BUILTIN_LOADERS
from explorer.loaders.listing import list_shaders
from explorer.loaders.opening import load_shader
from tests.corpus import case

RYUJINX = Path(__file__).parent / "ryujinx"
GLOBALS = Path(__file__).with_name("globals.cubin")


def load(location, **hints):
    return load_shader(str(location), Hints(**hints), BUILTIN_LOADERS)


def listed(*paths, **hints):
    return list(list_shaders(map(str, paths), Hints(**hints), BUILTIN_LOADERS))


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def padded(data, multiple):
    return data + bytes(-len(data) % multiple)


def _program(name, start):
    """uam puts the code section at 0x100, and a graphics header 0x30 into it."""
    return padded(case(name).binary.read_bytes()[start:].rstrip(b"\0"), 8)


VERTEX = _program("mesh_transform", 0x130)
FRAGMENT = _program("tonemap_grade", 0x130)
GEOMETRY = _program("geom_billboard", 0x130)
COMPUTE = _program("luminance_reduction", 0x100)
GCN = case("tonemap_grade", "gcn.bin").binary.read_bytes()


def dksh(*programs):
    """Each program is its type and its bytes."""
    table, section = b"", b""
    for kind, program in programs:
        entry = len(section) + (0 if kind == 5 else 0x30)
        table += words(kind, entry, 16, 0, 0, 0, 8, 4, 2, 512, 48).ljust(64, b"\0")
        section = padded(section.ljust(entry, b"\0") + program, 256)
    size = len(padded(bytes(24) + table, 256))
    header = b"DKSH" + words(24, size, len(section), 24, len(programs))
    return padded(header + table, 256) + section


def yuzu_stage(stage, program, types=(), formats=(), constants=(), texture_slot=2):
    counts = struct.pack("<5Q", len(program), len(types), len(formats), len(constants), 1)
    fixed = counts + words(96, texture_slot, 0x1000, 0x1000, 0x1000 + len(program) - 8, 1, stage)
    tables = b"".join(words(*row) for row in (*types, *formats))
    tables += b"".join(struct.pack("<QI", slot << 32 | at, word) for slot, at, word in constants)
    tables += struct.pack("<QI", 0x640, 1)
    tail = words(8, 4, 2, 1024) if stage == 5 else program[:0x50] + bytes(32 * (stage == 3))
    return fixed + program + tables + tail


def yuzu_record(*stages, key_size=1032):
    return words(len(stages)) + b"".join(stages) + (bytes(range(256)) * 8)[:key_size]


def yuzu_cache(*records, version=11):
    return b"yuzucach" + words(version) + b"".join(records)


def packed(data, method):
    deflate = zlib.compressobj(wbits=-15)
    forms = (data, deflate.compress(data) + deflate.flush(), brotli.compress(data, quality=1))
    return bytes([method]) + forms[method]


def ryujinx_cache(folder, entries):
    """Each entry is a program, its constants and the packing method. Gives guest.toc."""
    index, content = [b"TOCG" + words(0x10001, 0, len(entries)) + bytes(16)], bytearray()
    blocks = {entry: packed(entry[0], entry[2]) for entry in set(entries)}
    for number, entry in enumerate(entries):
        index.append(words(len(content), len(entry[0]), len(entry[1]), number))
        content += entry[1] + blocks[entry]
    write(folder, "guest.data", bytes(content))
    return write(folder, "guest.toc", b"".join(index))


def nvn_sections(program, stage, constants=b""):
    """The control and the code section. `stage` is NVN's number."""
    start = words(0x12345679).ljust(0x100, b"\0") if stage == 5 else words(0x12345678)
    code = padded(start.ljust(0x30, b"\0") + program, 256)
    offset, code = len(code), padded(code + constants, 256)
    control = words(0x98761234, 1, 12, 0x120, 0xB).ljust(0x6F8, b"\0")
    control += words(len(program), len(constants), offset, len(code), 0x30, 16, 0, stage)
    control = control.ljust(0x748, b"\0") + (words(16, 8, 1, 256) if stage == 5 else b"")
    return control.ljust(0x900, b"\0"), code


def nvn_bundle(first, second):
    sections = [first[0], second[0], first[1], second[1]]
    offsets = [16 + sum(map(len, sections[:count])) for count in range(4)]
    return words(*offsets) + b"".join(sections)


def bnsh(*variations):
    """Each variation maps a stage's place in a program to its NVN sections."""
    data = bytearray(b"BNSH".ljust(0x60, b"\0") + b"grsc".ljust(0x1C, b"\0"))
    data += struct.pack("<IQ", len(variations), 0x100).ljust(0x84, b"\0")
    data += bytes(0x40 * len(variations))
    for index, stages in enumerate(variations):
        program = len(data)
        struct.pack_into("<Q", data, 0x100 + 0x40 * index + 0x10, program)
        data += bytes(0xA0)
        for place, (control, code) in stages.items():
            struct.pack_into("<Q", data, program + 8 + 8 * place, len(data))
            at = len(data) + 0x40
            row = struct.pack("<8x2Q2I", at, at + len(control), len(code), len(control))
            data += row.ljust(0x40, b"\0") + control + code
    struct.pack_into("<I", data, 0x1C, len(data))
    return bytes(data)


def with_record(code, kind, slots=b""):
    code = padded(code, 8) + slots
    fields = struct.pack("<BIBB2xQI", 7, len(code) << 8 | kind << 2, 0, len(slots) // 4, 1, 2)
    return code + b"OrbShdr" + fields


def sb(kind, code, registers, slots=b"", inputs=b"", constants=b""):
    """`registers` are the words from 0x44 to the usage slots."""
    tables = padded(words(*registers) + slots + inputs, 4)
    length = 4 + len(tables) // 4
    code = with_record(code, 0)
    sizes = struct.pack("<IHH", len(code) | len(slots) // 4 << 24, len(constants) // 16, 3)
    header = b"\0\4".ljust(0x24, b"\0") + b"Shdr" + struct.pack("<2H2B6x", 7, 2, kind, length)
    return header + sizes + words(4 * length, 0) + tables + code + constants


def gles(binary):
    source = b"void main() {}\n"
    header = b"\x71\xbc\x91\xe8" + words(100, 1, len(source))
    return header + source + words(len(binary)) + binary


def zipped(files, method=zipfile.ZIP_DEFLATED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return stream.getvalue()


def compiled(one):
    """A corpus case's source as SPIR-V."""
    (source,) = one.binary.parent.glob("source.*")
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "a.spv")
        command = ["glslangValidator", "-V", "--target-env", "vulkan1.1", source, "-o", module]
        subprocess.run(command, check=True, capture_output=True)
        return module.read_bytes()


SHADPS4_IR = """\
Block $0 predecessors []
[000055d0c0de0010]          Prologue
[000055d0c0de0020] %8     = GetUserData SGPR2 (uses: 1)
[000055d0c0de0030] %9     = ReadConst (flags=0x10)  %8, #4 (uses: 1)
[000055d0c0de0040] %10    = GetAttribute Param0, #1, #0 (uses: 1)

Block $1 predecessors [$0, $3]
[000055d0c0de0050] %11    = Phi [ #0, {Block $0} ], [ %12, {Block $3} ] (uses: 2)
[000055d0c0de0060] %13    = Phi [ #1, {Block $0} ], [ %14, {Block $3} ] (uses: 2)

Block $2 predecessors [$1]
[000055d0c0de0070] %14    = FPFma32 %13, %10, #2 (uses: 2)
[000055d0c0de0080] %12    = IAdd32 %11, #1 (uses: 2)

Block $3 predecessors [$2]
[000055d0c0de0090] %15    = ULessThan32 %12, %9 (uses: 1)
[000055d0c0de00a0] %16    = ConditionRef %15 (uses: 0)

Block $4 predecessors [$3]
[000055d0c0de00b0] %17    = FPOrdLessThan32 %14, #0.5 (uses: 1)
[000055d0c0de00c0] %18    = ConditionRef %17 (uses: 0)

Block $5 predecessors [$4]
[000055d0c0de00d0]          Discard

Block $6 predecessors [$4, $5]
[000055d0c0de00e0]          SetAttribute RenderTarget0, %14, #0
[000055d0c0de00f0]          Epilogue

"""
SHADPS4_SYNTAX_LIST = """\
Block: $0
Block: $1
Loop: body = $2, continue = $3, merge = $4
Block: $2
Block: $3
Repeat: cond = %16, header = $1, merge = $4
Block: $4
If: cond = %18, body = $5, merge = $6
Block: $5
EndIf: merge = $6
Block: $6
Return
"""
