"""What a loader is."""

from typing import NamedTuple

from explorer.guest.state import State
from explorer.ir.program import Isa, Stage


class Hints(NamedTuple):
    """What the user says about a file. It takes precedence over what the file says."""

    isa: Isa | None = None
    stage: Stage | None = None
    driver: str | None = None
    format: str | None = None
    state: State = State()


class Loader(NamedTuple):
    name: str
