"""Writes output files so that a failure leaves an existing one as it was."""

import os
from pathlib import Path

from explorer.ir.diagnostics import InputError


def write_atomically(path: Path, content: bytes) -> None:
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # A pipe or a device is written to, never replaced.
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror}") from None


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_name(f".shader-explorer-{os.urandom(8).hex()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
