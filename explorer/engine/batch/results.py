"""What a batch keeps of each shader, and the file that it keeps it in."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias, get_args

from explorer.files import write_atomically
from explorer.guest.json_file import BadValue, list_of, number, record, table_of, word
from explorer.ir.diagnostics import Diagnostic, InputError, Severity
from explorer.ir.program import Isa, Stage

Status: TypeAlias = Literal["ok", "error", "unreadable"]

_OPENING = b'{"shader-explorer-batch": 1'
_CLOSING = b'{"finished": true}\n'
_LONGEST_LINE = 16 << 20


class Result(NamedTuple):
    name: str
    """The shader's location."""
    status: Status
    isa: Isa | None = None
    stage: Stage | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    opcodes: Mapping[str, int] = {}
    """How often each guest mnemonic occurs; without guest code, each IR opcode."""
    features: tuple[str, ...] = ()
    steps: Mapping[str, int] = {}
    """The instructions that were lifted, then the rewrites of each pass that made any."""
    size: int = 0
    digest: str = ""
    """Of the last step's IR, whatever its ids."""
    seconds: float = 0.0
    inputs: Mapping[str, str] = {}
    """The `stamps` of the files that it came from."""

    @property
    def is_current(self) -> bool:
        """False without inputs: what made a shader unreadable may be a file that was missing."""
        return bool(self.inputs) and self.inputs == stamps(map(Path, self.inputs))

    def to_json(self) -> dict[str, object]:
        return {**self._asdict(), "diagnostics": [each.to_json() for each in self.diagnostics]}


def stamps(paths: Iterable[Path]) -> dict[str, str]:
    """The size and time of change of each file that exists."""
    found = {}
    for path in sorted(paths):
        with suppress(OSError):
            status = path.stat()
            found[str(path)] = f"{status.st_size} {status.st_mtime_ns}"
    return found


def _text(value: object) -> str:
    """Rows share their words, which would otherwise be most of their memory."""
    if not isinstance(value, str):
        raise BadValue("expected text")
    return sys.intern(value)


_DIAGNOSTIC = record(
    {"severity": word(get_args(Severity)), "code": _text, "address": number(), "message": _text},
    required=("severity", "code", "message"),
)


def _diagnostic(value: object) -> Diagnostic:
    fields = _DIAGNOSTIC(value)
    return Diagnostic(fields["severity"], fields["code"], fields.get("address"), fields["message"])


_RESULT = record(
    {
        "name": _text,
        "status": word(get_args(Status)),
        "isa": word(get_args(Isa)),
        "stage": word(get_args(Stage)),
        "diagnostics": list_of(_diagnostic),
        "opcodes": table_of(_text, number()),
        "features": list_of(_text),
        "steps": table_of(_text, number()),
        "size": number(),
        "digest": _text,
        "seconds": float,
        "inputs": table_of(_text, _text),
    },
    required=("name", "status"),
)


def failure(name: str, status: Status, code: str, message: str) -> Result:
    return Result(name, status, diagnostics=(Diagnostic("error", code, None, message),))


def encode(result: Result) -> bytes:
    return json.dumps(result.to_json()).encode() + b"\n"


def decode(line: bytes) -> Result:
    return Result(**_RESULT(json.loads(line)))


def is_results_file(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                return stream.read(len(_OPENING)) == _OPENING
    return False


def read_results(path: Path) -> list[Result]:
    """Of a run that finished or not. A last line that was cut short is left out."""
    results = []
    with _named(path), path.open("rb") as stream:
        if not stream.readline(_LONGEST_LINE).startswith(_OPENING):
            raise InputError(f"{path}: not the results of a batch")
        for place, line in enumerate(iter(lambda: stream.readline(_LONGEST_LINE), b""), 2):
            if line.endswith(b"\n") and line.rstrip() != _CLOSING.rstrip():
                try:
                    results.append(decode(line))
                except (BadValue, ValueError, TypeError, RecursionError):
                    raise InputError(f"{path}:{place}: not a result") from None
    return results


def save_results(path: Path, results: Iterable[Result]) -> None:
    write_atomically(path, b"".join([_OPENING, b"}\n", *map(encode, results), _CLOSING]))


class ResultsFile:
    """A line is written as each shader ends. An unfinished file is continued, without the results
    whose inputs have changed; a finished one is started again."""

    def __init__(self, path: Path, settings: str) -> None:
        self._path = path
        opening = _OPENING + f', "settings": "{settings}"}}\n'.encode()
        with _named(path):
            unfinished = read_results(path) if self._is_unfinished(opening) else ()
            self.earlier = {each.name: each for each in unfinished if each.is_current}
            write_atomically(path, b"".join([opening, *map(encode, self.earlier.values())]))
            self._stream = path.open("ab", buffering=0)

    def add(self, result: Result) -> None:
        self._write(encode(result))

    def finish(self) -> None:
        self._write(_CLOSING)

    def close(self) -> None:
        self._stream.close()

    def _write(self, line: bytes) -> None:
        with _named(self._path):
            self._stream.write(line)

    def _is_unfinished(self, opening: bytes) -> bool:
        if not self._path.exists() or not self._path.stat().st_size:
            return False
        if not is_results_file(self._path):
            raise InputError(f"{self._path}: not the results of a batch, so it is left as it is")
        content = self._path.read_bytes()
        if content.endswith(_CLOSING):
            return False
        if not content.startswith(opening):
            cause = "holds an unfinished run with other settings; delete it or name another file"
            raise InputError(f"{self._path}: {cause}")
        return True


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
