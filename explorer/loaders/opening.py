"""Opens `FILE` or `FILE#N`."""

from collections.abc import Sequence
from pathlib import Path

from explorer.guest.shader import Shader
from explorer.ir.diagnostics import InputError
from explorer.loaders.base import Hints, Loader
from explorer.loaders.binary import Malformed
from explorer.loaders.recognition import choose_loader
from explorer.loaders.source import Source


def load_shader(location: str, hints: Hints, loaders: Sequence[Loader]) -> Shader:
    path, mark, number = location.rpartition("#")
    if not (mark and number.isdecimal()) or Path(location).exists():
        path, number = location, "0"
    source = Source(Path(path))
    try:
        shader = list(choose_loader(source, hints, loaders).read(source))[int(number)].load()
    except Malformed as error:
        raise InputError(f"{location}: {error}") from None
    except OSError as error:
        raise InputError(f"{location}: {error.strerror}") from None
    return shader._replace(
        name=location,
        stage=hints.stage or shader.stage,
        driver=hints.driver or shader.driver,
        state=shader.state.overlaid(hints.state),
    )
