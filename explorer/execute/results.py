"""What a run leaves behind, whether the interpreter or a driver made it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from explorer.guest.state import Region, Texture
from explorer.ir.diagnostics import Diagnostic


class Results(NamedTuple):
    """`memory` and `textures` are those of the state, whole and in its order."""

    memory: tuple[Region, ...] = ()
    textures: tuple[Texture, ...] = ()
    outputs: Mapping[str, Sequence[Sequence[int] | None]] = {}
    """For each attribute, a row of raw words an invocation; None for a discarded pixel."""
    driver: str | None = None
    diagnostics: tuple[Diagnostic, ...] = ()

    def to_json(self) -> dict[str, object]:
        return {
            "memory": [{"address": address, "data": data.hex()} for address, data in self.memory],
            "textures": [_texture_json(texture) for texture in self.textures],
            "outputs": dict(self.outputs),
            "driver": self.driver,
            "diagnostics": [each.to_json() for each in self.diagnostics],
        }


def _texture_json(texture: Texture) -> dict[str, object]:
    keys = {"handle": texture.handle, "address": texture.address, "data": texture.data.hex()}
    return {key: value for key, value in keys.items() if value is not None}
