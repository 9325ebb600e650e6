import json
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from explorer.cli.main import main

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

# The true results filter textures at full precision, as Mesa's software drivers do and no GPU does.
os.environ.setdefault("LIBGL_ALWAYS_SOFTWARE", "1")
for variable, pattern in {
    "VK_ICD_FILENAMES": "vulkan/icd.d/lvp_icd*.json",
    "__EGL_VENDOR_LIBRARY_FILENAMES": "glvnd/egl_vendor.d/*mesa.json",
}.items():
    if manifests := sorted(map(str, Path("/usr/share").glob(pattern))):
        os.environ.setdefault(variable, os.pathsep.join(manifests))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def user_plugins(tmp_path, monkeypatch):
    """An empty folder in place of the plugins of whoever runs the tests."""
    folder = tmp_path / "user-plugins"
    monkeypatch.setattr("explorer.engine.plugins.user_folder", lambda: folder)
    return folder


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def command(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        status = main([str(each) for each in arguments])
        return Outcome(status, *capsys.readouterr())

    return run
