"""GCN code with no container, as shadPS4 dumps it or with its OrbShdr record."""

from explorer.guest.shader import Shader
from explorer.ir.diagnostics import Diagnostic
from explorer.loaders import shadps4
from explorer.loaders.base import Entry
from explorer.loaders.binary import find_aligned
from explorer.loaders.limits import LARGEST_CODE
from explorer.loaders.orbis import find_record, recognise_binary
from explorer.loaders.source import Source

_END_PROGRAM = (0xBF810000).to_bytes(4, "little")


def recognise(source: Source) -> bool:
    if source.size > LARGEST_CODE or recognise_binary(source):
        return False
    # A fetch shader has no end, and a dump may have lost its own.
    named = shadps4.is_dump(source) or source.path.name.endswith(".fetch.bin")
    if named and source.path.suffix == ".bin" and not source.head.isascii():
        return True
    return next(find_aligned(source.data, _END_PROGRAM, 4), None) is not None


def read(source: Source) -> list[Entry]:
    record = find_record(source.data)
    stage = (record and record.stage) or shadps4.stage_in_name(source)

    def load() -> Shader:
        shader = Shader(
            source.name,
            "gcn",
            source.data,
            stage,
            "ps4" if record or shadps4.is_dump(source) else None,
            companions=shadps4.companions(source),
            usage_slots=record.usage_slots if record else (),
        )
        return shader if "copy" in shader.companions else _with_guessed_copy(shader, source)

    return [Entry(load, stage=stage)]


def _with_guessed_copy(shader: Shader, source: Source) -> Shader:
    if (copy := shadps4.guessed_copy_shader(source)) is None:
        return shader
    message = (
        f"the copy shader is taken to be {copy.path.name}, the one written nearest in time; "
        f"name another {source.path.stem}.copy.bin to use that"
    )
    return shader._replace(
        companions={**shader.companions, "copy": copy.data},
        diagnostics=(Diagnostic("warning", "assumption", None, message),),
    )
