"""The built-in loaders. A loader's module is imported when a file first needs it."""

from explorer.ir.deferred import Deferred
from explorer.loaders.base import Loader

_dksh = Deferred("explorer.loaders.dksh")
_cubin = Deferred("explorer.loaders.cubin")
_maxwell_code = Deferred("explorer.loaders.maxwell_code")
_gcn_code = Deferred("explorer.loaders.gcn_code")
_ir_text = Deferred("explorer.loaders.ir_text")
_nvn = Deferred("explorer.loaders.nvn")
_bnsh = Deferred("explorer.loaders.bnsh")
_yuzu_cache = Deferred("explorer.loaders.yuzu_cache")
_ryujinx_cache = Deferred("explorer.loaders.ryujinx_cache")
_orbis = Deferred("explorer.loaders.orbis")
_dump = Deferred("explorer.loaders.imported.dump")
_spirv = Deferred("explorer.loaders.imported.spirv")

BUILTIN_LOADERS = (
    Loader(
        "dksh",
        _dksh.read,
        "deko3d module",
        signatures=(b"DKSH",),
        names=("*.dksh",),
        isa="maxwell",
    ),
    Loader(
        "cubin",
        _cubin.read,
        "CUDA binary",
        signatures=(b"\x7fELF",),
        names=("*.cubin",),
        isa="maxwell",
    ),
    Loader(
        "nvn",
        _nvn.read,
        "NVN code and control sections",
        signatures=tuple(
            mark.to_bytes(4, "little") for mark in (0x12345678, 0x12345679, 0x98761234, 0x19866891)
        ),
        recognise=_nvn.recognise,
        isa="maxwell",
    ),
    Loader("bnsh", _bnsh.read, "BNSH", (b"BNSH",), names=("*.bnsh",), isa="maxwell"),
    Loader("bfsha", _bnsh.read_archive, "BFSHA", (b"FSHA",), names=("*.bfsha",), isa="maxwell"),
    Loader(
        "yuzu-cache",
        _yuzu_cache.read,
        "pipeline cache of yuzu or Eden",
        signatures=(b"yuzucach",),
        names=("vulkan.bin", "opengl.bin"),
        isa="maxwell",
    ),
    Loader(
        "ryujinx-cache",
        _ryujinx_cache.read,
        "Ryujinx's disk cache",
        signatures=(b"TOCG", b"TOCS", b"TOCH"),
        names=("guest.toc", "guest.data", "shared.data"),
        isa="maxwell",
    ),
    Loader(
        "maxwell",
        _maxwell_code.read_bare,
        "Maxwell code without a program header",
        recognise=_maxwell_code.recognise_bare,
        names=("*.ash",),
        isa="maxwell",
    ),
    Loader(
        "maxwell-header",
        _maxwell_code.read_with_header,
        "Maxwell code behind its program header",
        recognise=_maxwell_code.recognise_with_header,
        isa="maxwell",
    ),
    Loader(
        "sb",
        _orbis.read_binary,
        "PS4 shader binary",
        recognise=_orbis.recognise_binary,
        names=("*.sb",),
        isa="gcn",
    ),
    Loader(
        "sb-gles",
        _orbis.read_wrapped,
        "PS4 shader binary in its OpenGL ES wrapper",
        signatures=(b"\x71\xbc\x91\xe8",),
        isa="gcn",
    ),
    Loader(
        "gcn",
        _gcn_code.read,
        "GCN code",
        recognise=_gcn_code.recognise,
        names=("[fvgehlc]s_0x*.bin", "*.fetch.bin", "*.copy.bin"),
        isa="gcn",
    ),
    Loader(
        "ir",
        _ir_text.read,
        "Shader Explorer's IR text",
        recognise=_ir_text.recognise,
        names=("*.ir",),
    ),
    Loader(
        "emulator-ir",
        _dump.read,
        "IR text of shadPS4 or yuzu",
        recognise=_ir_text.recognise_dump,
        names=("*irprogram.txt",),
    ),
    Loader(
        "spirv",
        _spirv.read,
        "SPIR-V module",
        signatures=(b"\x03\x02\x23\x07", b"\x07\x23\x02\x03"),
        names=("*.spv",),
    ),
)
