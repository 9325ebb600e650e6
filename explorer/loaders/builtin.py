"""The built-in loaders. A loader's module is imported when a file first needs it."""

from explorer.ir.deferred import Deferred
from explorer.loaders.base import Loader

_dksh = Deferred("explorer.loaders.dksh")
_cubin = Deferred("explorer.loaders.cubin")
_maxwell_code = Deferred("explorer.loaders.maxwell_code")
_gcn_code = Deferred("explorer.loaders.gcn_code")
_ir_text = Deferred("explorer.loaders.ir_text")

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
)
