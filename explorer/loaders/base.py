"""What a loader is."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, NoReturn, TypeAlias

from explorer.guest.shader import Shader
from explorer.guest.state import State
from explorer.ir.diagnostics import InputError
from explorer.ir.program import Isa, Stage
from explorer.loaders.binary import Malformed
from explorer.loaders.source import Source

IMPORT_STEP = "import"
"""The one step of a program that another translator made."""


class Hints(NamedTuple):
    """What the user says about a file. It takes precedence over what the file says."""

    isa: Isa | None = None
    stage: Stage | None = None
    driver: str | None = None
    format: str | None = None
    state: State = State()


class Member(NamedTuple):
    """Where a shader lies in a zip. With this, it loads without the zip's other files."""

    path: str
    number: int
    """Among the entries of that file."""


class Entry(NamedTuple):
    """One shader of a file. It is listed from its fields alone, and loaded only when wanted."""

    load: Callable[[], Shader]
    label: str = ""
    """What tells it from the file's other shaders."""
    stage: Stage | None = None
    isa: Isa | None = None
    """None means the loader's."""
    problem: str | None = None
    member: Member | None = None


Read: TypeAlias = Callable[[Source], Iterable[Entry]]


class Loader(NamedTuple):
    """A file goes to the loader whose signature it starts with, or else to the one that recognises
    it. Names settle a tie, and are the last resort."""

    name: str
    read: Read
    """May raise Malformed at any point; the entries that it gave before are kept."""
    summary: str = ""
    signatures: tuple[bytes, ...] = ()
    recognise: Callable[[Source], bool] | None = None
    names: tuple[str, ...] = ()
    """Lower-case patterns such as `*.ash`."""
    isa: Isa | None = None


class AmbiguousFormat(InputError):
    """The content can be read in several ways. `Hints.format` takes the name of one."""

    def __init__(self, name: str, choices: Iterable[Loader]) -> None:
        self.choices = {loader.name: loader.summary for loader in choices}
        ways = " or ".join(f"--format {key} ({summary})" for key, summary in self.choices.items())
        super().__init__(f"{name}: can be read in more than one way; choose {ways}")


def single(load: Callable[[Source], Shader]) -> Read:
    """The `read` of a format that holds one shader."""
    return lambda source: [Entry(partial(load, source))]


def damaged(problem: str, label: str = "") -> Entry:
    """Keeps the place of a shader that cannot be read, so that the others keep their numbers."""

    def refuse() -> NoReturn:
        raise Malformed(problem)

    return Entry(refuse, label, problem=problem)
