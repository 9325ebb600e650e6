"""Everything that a user can choose about a translation, and opening a file with it."""

from pathlib import Path
from typing import NamedTuple

from explorer.engine.plugins import load_plugins
from explorer.engine.registry import Registry
from explorer.engine.translation import Translation
from explorer.guest.profiles import Host
from explorer.guest.shader import Shader
from explorer.guest.state import State
from explorer.ir.program import Isa, Stage
from explorer.loaders.base import Hints
from explorer.loaders.opening import load_shader


class Settings(NamedTuple):
    """Plain data, so that it can be sent to another process."""

    state: State = State()
    isa: Isa | None = None
    stage: Stage | None = None
    driver: str | None = None
    format: str | None = None
    """The loader to use, for a file that can be read in two ways."""
    host: Host = Host()
    plugins: tuple[Path, ...] = ()
    pipeline: tuple[str, ...] | None = None
    verify: bool = False

    @property
    def hints(self) -> Hints:
        isa, stage = self.isa or self.state.isa, self.stage or self.state.stage
        return Hints(isa, stage, self.driver, self.format, self.state)

    def translate(self, shader: Shader, registry: Registry | None = None) -> Translation:
        registry = registry or load_plugins(self.plugins)
        return Translation(shader, self.host, registry, self.pipeline, self.verify)

    def open(self, location: str) -> Translation:
        """Load `FILE` or `FILE#N` and lift it. No pass has run yet."""
        registry = load_plugins(self.plugins)
        return self.translate(load_shader(location, self.hints, registry.loaders), registry)
