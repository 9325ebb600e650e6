"""A shader's files as they travel inside a workspace."""

from base64 import b64decode, b64encode
from collections.abc import Collection, Sequence
from hashlib import sha256
from os.path import commonpath, normpath
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from explorer.files import write_atomically
from explorer.guest.json_file import BadValue, list_of, record
from explorer.ir.diagnostics import InputError

LARGEST_COPY = 4 << 20
"""In all."""


class Copies(NamedTuple):
    """Names are relative to the innermost folder that holds all of the files."""

    shader: str
    files: Sequence[dict[str, str]]

    def are_beside(self, shader: Path) -> bool:
        """Whether none of the originals is missing."""
        root = shader.joinpath(*[".."] * len(Path(self.shader).parts))
        return all(_plain(root / each["name"]).is_file() for each in self.files)

    def unpack(self, spare_folder: Path) -> Path:
        """Returns the place of the shader."""
        root = spare_folder / sha256(repr(self).encode()).hexdigest()[:16]
        for each in self.files:
            path = root / each["name"]
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"{path.parent}: cannot create: {error.strerror}") from None
            write_atomically(path, b64decode(each["data"]))
        return root / self.shader


def copy_files(shader: Path, others: Collection[Path]) -> Copies | None:
    """None if they are too large, or gone. The shader may be a folder of dumps."""
    shader = _plain(shader)
    paths = sorted(path for path in {shader, *map(_plain, others)} if not path.is_dir())
    root = commonpath([path.parent for path in (shader, *paths)])
    try:
        if sum(path.stat().st_size for path in paths) > LARGEST_COPY:
            return None
        contents = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    except OSError:
        return None
    files = [{"name": name, "data": b64encode(data).decode()} for name, data in contents.items()]
    return Copies(shader.relative_to(root).as_posix(), files)


def parse_copies(value: object) -> Copies:
    file = record({"name": _inner_path, "data": _base64}, required=("name", "data"))
    return Copies(**record({"shader": _inner_path, "files": list_of(file)}, Copies._fields)(value))


def _plain(path: Path) -> Path:
    """Links are not followed: loaders look for files beside the link."""
    return Path(normpath(path.absolute()))


def _inner_path(value: object) -> str:
    """Windows knows the most ways out of a folder."""
    if isinstance(value, str) and "\0" not in value:
        path = PureWindowsPath(value)
        if path.parts and not path.anchor and ".." not in path.parts:
            return value
    raise BadValue("expected a path that stays inside its folder")


def _base64(value: object) -> str:
    try:
        b64decode(str(value), validate=True)
    except ValueError:
        raise BadValue("expected base64") from None
    return str(value)
